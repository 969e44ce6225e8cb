#ifndef TOKENDROP_MODEL_BACKENDS_CUDA_BUFFER_H_
#define TOKENDROP_MODEL_BACKENDS_CUDA_BUFFER_H_

#include <bit>
#include <cstddef>
#include <utility>

#include "model/backends/cuda/stream.h"

namespace tokendrop::gpu {

// Memory that keeps its address until it is asked to be larger, so that
// recorded work can point into it. It then at least doubles.
class Buffer {
 public:
  explicit Buffer(Side side = Side::kCard) : side_(side) {}

  // Gives true if it moved, and its contents are lost.
  bool Reserve(Stream& stream, size_t bytes) {
    if (bytes <= bytes_) return false;
    memory_ = nullptr;
    bytes_ = std::bit_ceil(bytes);
    memory_ = stream.Allocate(side_, bytes_);
    return true;
  }

  // As Reserve, but the contents move too.
  bool Extend(Stream& stream, size_t bytes) {
    const Buffer old = *this;
    if (!Reserve(stream, bytes)) return false;
    if (old.bytes_ > 0) stream.Copy(old.as<void>(), as<void>(), old.bytes_);
    return true;
  }

  // Null if the stream failed to allocate it.
  template <typename T>
  T* as() const {
    return static_cast<T*>(memory_.get());
  }

 private:
  Side side_;
  size_t bytes_ = 0;
  Memory memory_;
};

}  // namespace tokendrop::gpu

#endif  // TOKENDROP_MODEL_BACKENDS_CUDA_BUFFER_H_
