#ifndef TOKENDROP_MODEL_HOST_TENSOR_H_
#define TOKENDROP_MODEL_HOST_TENSOR_H_

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace tokendrop {

// Row-major values in main memory: a tensor as files and tests see it, with no
// need of LibTorch.
struct HostTensor {
  std::vector<int64_t> shape;
  std::vector<float> values;

  bool operator==(const HostTensor&) const = default;
};

using HostTensors = std::map<std::string, HostTensor>;

}  // namespace tokendrop

#endif  // TOKENDROP_MODEL_HOST_TENSOR_H_
