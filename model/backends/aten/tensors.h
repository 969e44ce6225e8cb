#ifndef TOKENDROP_MODEL_BACKENDS_ATEN_TENSORS_H_
#define TOKENDROP_MODEL_BACKENDS_ATEN_TENSORS_H_

#include <ATen/core/Tensor.h>

#include <cstdint>
#include <exception>
#include <map>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/types/span.h"
#include "model/backends/device.h"
#include "model/weights/host_tensor.h"

// The border between plain values and LibTorch.
namespace tokendrop {

using Tensors = std::map<std::string, at::Tensor>;

c10::Device TorchDevice(Device device);

// Each makes a copy.
at::Tensor ToDevice(const HostTensor& tensor, c10::Device device);
Tensors ToDevice(const HostTensors& tensors, c10::Device device);
HostTensor ToHost(const at::Tensor& tensor);

// A vector of int64, the type that LibTorch indexes with.
at::Tensor IndexTensor(absl::Span<const int32_t> values, c10::Device device);

// One for each list, all in one copy that the caller does not wait for.
std::vector<at::Tensor> IndexTensors(
    absl::Span<const absl::Span<const int32_t>> lists, c10::Device device);

absl::Status StatusOf(const std::exception& error);

// Calls `work`, which returns a Status or StatusOr, and turns what LibTorch
// throws into an error.
template <typename Work>
auto CatchTorch(Work work) -> decltype(work()) {
  try {
    return work();
  } catch (const std::exception& error) {
    return StatusOf(error);
  }
}

}  // namespace tokendrop

#endif  // TOKENDROP_MODEL_BACKENDS_ATEN_TENSORS_H_
