#include "model/tensors.h"

#include <ATen/ops/empty.h>

#include <algorithm>
#include <new>
#include <string_view>

namespace tokendrop {

c10::Device TorchDevice(Device device) {
  if (device.is_cpu()) return c10::kCPU;
  return {c10::kCUDA, static_cast<c10::DeviceIndex>(device.gpu)};
}

at::Tensor ToDevice(const HostTensor& tensor, c10::Device device) {
  const at::Tensor staged =
      at::empty(tensor.shape, at::device(at::kCPU).dtype(at::kFloat));
  std::ranges::copy(tensor.values, staged.data_ptr<float>());
  return staged.to(device);
}

Tensors ToDevice(const HostTensors& tensors, c10::Device device) {
  Tensors result;
  for (const auto& [name, tensor] : tensors) {
    result[name] = ToDevice(tensor, device);
  }
  return result;
}

HostTensor ToHost(const at::Tensor& tensor) {
  const at::Tensor staged =
      tensor.detach().to(at::kCPU, at::kFloat).contiguous();
  const float* values = staged.const_data_ptr<float>();
  return {.shape = staged.sizes().vec(),
          .values = {values, values + staged.numel()}};
}

at::Tensor IndexTensor(absl::Span<const int32_t> values, c10::Device device) {
  const at::Tensor staged =
      at::empty({std::ssize(values)}, at::device(at::kCPU).dtype(at::kLong));
  std::ranges::copy(values, staged.data_ptr<int64_t>());
  return staged.to(device);
}

absl::Status StatusOf(const std::exception& error) {
  // The lines after the first are a stack trace.
  std::string_view message = error.what();
  message = message.substr(0, message.find('\n'));
  if (dynamic_cast<const c10::OutOfMemoryError*>(&error) != nullptr ||
      dynamic_cast<const std::bad_alloc*>(&error) != nullptr) {
    return absl::ResourceExhaustedError(message);
  }
  return absl::InternalError(message);
}

}  // namespace tokendrop
