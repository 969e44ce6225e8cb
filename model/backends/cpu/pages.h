#ifndef TOKENDROP_MODEL_BACKENDS_CPU_PAGES_H_
#define TOKENDROP_MODEL_BACKENDS_CPU_PAGES_H_

#include <cstddef>
#include <utility>

namespace tokendrop {

// Zeroed memory straight from the system, in huge pages where it allows them.
// Only what has been touched is resident, and growing copies nothing.
class Pages {
 public:
  Pages() = default;
  Pages(Pages&& other) noexcept
      : data_(std::exchange(other.data_, nullptr)),
        size_(std::exchange(other.size_, 0)) {}
  Pages& operator=(Pages&&) = delete;
  ~Pages();

  // Keeps the contents, though they may move. Throws std::bad_alloc.
  void Reserve(size_t bytes);

  // The same, for `count` values.
  template <typename T>
  T* Hold(size_t count) {
    Reserve(count * sizeof(T));
    return data<T>();
  }

  template <typename T>
  T* data() const {
    return static_cast<T*>(data_);
  }

  size_t size() const { return size_; }

 private:
  void* data_ = nullptr;
  size_t size_ = 0;
};

}  // namespace tokendrop

#endif  // TOKENDROP_MODEL_BACKENDS_CPU_PAGES_H_
