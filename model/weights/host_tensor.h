#ifndef TOKENDROP_MODEL_WEIGHTS_HOST_TENSOR_H_
#define TOKENDROP_MODEL_WEIGHTS_HOST_TENSOR_H_

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/types/span.h"

namespace tokendrop {

// Row-major values in main memory: a tensor as files and tests see it, with no
// need of LibTorch.
struct HostTensor {
  std::vector<int64_t> shape;
  std::vector<float> values;

  bool operator==(const HostTensor&) const = default;
};

using HostTensors = std::map<std::string, HostTensor>;

// Fills `values` with those of tensor `name` from number `first` on, so that a
// model can be loaded without ever being in memory twice.
using WeightReader = std::function<absl::Status(
    const std::string& name, int64_t first, absl::Span<float> values)>;

inline int64_t ValueCount(absl::Span<const int64_t> shape) {
  int64_t count = 1;
  for (const int64_t extent : shape) count *= extent;
  return count;
}

}  // namespace tokendrop

#endif  // TOKENDROP_MODEL_WEIGHTS_HOST_TENSOR_H_
