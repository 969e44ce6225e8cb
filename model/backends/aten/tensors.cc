#include "model/backends/aten/tensors.h"

#include <ATen/ops/empty.h>

#include <algorithm>
#include <new>
#include <numeric>
#include <string_view>

#include "absl/strings/match.h"

namespace tokendrop {
namespace {

// LibTorch gives these no type of their own.
constexpr std::string_view kSignsOfNoMemory[] = {
    "out of memory",  // CUDA's runtime or driver, such as for a stream.
    "CUBLAS_STATUS_ALLOC_FAILED",
    // What a thread's first product gets if there is no room for its handle.
    "CUBLAS_STATUS_NOT_INITIALIZED when calling `cublasCreate",
    "CUBLAS_STATUS_NOT_INITIALIZED when calling `cublasLtCreate",
    "DefaultCPUAllocator: can't allocate memory"};

}  // namespace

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
  return IndexTensors({values}, device)[0];
}

std::vector<at::Tensor> IndexTensors(
    absl::Span<const absl::Span<const int32_t>> lists, c10::Device device) {
  std::vector<int64_t> sizes;
  for (const auto list : lists) sizes.push_back(std::ssize(list));
  // LibTorch lends pinned memory again only once the copy has left it.
  const at::Tensor staged = at::empty(
      {std::reduce(sizes.begin(), sizes.end())},
      at::device(at::kCPU).dtype(at::kLong).pinned_memory(device.is_cuda()));
  auto* next = staged.data_ptr<int64_t>();
  for (const auto list : lists) next = std::ranges::copy(list, next).out;
  return staged.to(device, at::kLong, /*non_blocking=*/true)
      .split_with_sizes(sizes);
}

absl::Status StatusOf(const std::exception& error) {
  // The lines after the first are a stack trace.
  std::string_view message = error.what();
  message = message.substr(0, message.find('\n'));
  if (dynamic_cast<const c10::OutOfMemoryError*>(&error) != nullptr ||
      dynamic_cast<const std::bad_alloc*>(&error) != nullptr ||
      std::ranges::any_of(kSignsOfNoMemory, [&](std::string_view sign) {
        return absl::StrContains(message, sign);
      })) {
    return absl::ResourceExhaustedError(message);
  }
  if (dynamic_cast<const c10::AcceleratorError*>(&error) != nullptr)
    return absl::UnavailableError(message);
  return absl::InternalError(message);
}

}  // namespace tokendrop
