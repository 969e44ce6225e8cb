#ifndef TOKENDROP_MODEL_DEVICE_H_
#define TOKENDROP_MODEL_DEVICE_H_

#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace tokendrop {

struct Device {
  int gpu = -1;  // The CUDA device's index, or negative for the CPU.

  bool is_cpu() const { return gpu < 0; }

  // "cpu" or "cuda:0".
  std::string Name() const;
};

// Takes "cpu", "cuda", "cuda:N", or "auto" for the first GPU if there is one.
absl::StatusOr<Device> ChooseDevice(std::string_view name);

// Sets how many threads LibTorch may use inside one operation, and keeps freed
// memory for reuse. Call it at the start of `main`.
void ConfigureTorch(int threads);

}  // namespace tokendrop

#endif  // TOKENDROP_MODEL_DEVICE_H_
