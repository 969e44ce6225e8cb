#ifndef TOKENDROP_BASE_RANDOM_H_
#define TOKENDROP_BASE_RANDOM_H_

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <utility>

namespace tokendrop {

// SplitMix64. Unlike the standard library's distributions, it gives the same
// numbers on every platform; saved reports and training runs depend on that.
class Random {
 public:
  explicit Random(uint64_t seed) : state_(seed) {}

  // An independent stream for each tuple, such as (seed, step).
  static Random For(std::initializer_list<uint64_t> keys) {
    uint64_t state = 0;
    for (const uint64_t key : keys) state = Random(state ^ key).Next();
    return Random(state);
  }

  uint64_t Next() {
    state_ += 0x9e3779b97f4a7c15;
    uint64_t z = state_;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
    z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
    return z ^ (z >> 31);
  }

  // Uniform in [0, 1).
  double Uniform() { return static_cast<double>(Next() >> 11) * 0x1p-53; }

  // Uniform in [0, bound), with a bias of at most bound / 2^64.
  size_t Below(size_t bound) { return Next() % bound; }

  template <typename Range>
  void Shuffle(Range& range) {
    for (size_t left = std::size(range); left > 1; --left) {
      std::swap(range[left - 1], range[Below(left)]);
    }
  }

 private:
  uint64_t state_;
};

}  // namespace tokendrop

#endif  // TOKENDROP_BASE_RANDOM_H_
