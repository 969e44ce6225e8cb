#ifndef TOKENDROP_MODEL_CHOOSE_DEVICE_H_
#define TOKENDROP_MODEL_CHOOSE_DEVICE_H_

#include <string_view>

#include "absl/status/statusor.h"
#include "model/backends/device.h"

namespace tokendrop {

// Takes "cpu", "cuda", "cuda:N", or "auto" for the first GPU if there is one.
absl::StatusOr<Device> ChooseDevice(std::string_view name);

// False for a CPU.
bool GpuHasBf16(Device device);

// Refuses what `device` cannot do, and turns kAuto into fp32 on a CPU. On a GPU
// kAuto stays, as the best precision depends on the model.
absl::StatusOr<Precision> ChoosePrecision(Precision wanted, Device device);

// What kAuto is for decoding on a GPU. fp16 is as fast as bf16 and has three
// more bits, so it serves every model whose values fit its range.
constexpr Precision BestGpuPrecision(bool fits_fp16, bool has_bf16) {
  if (fits_fp16) return Precision::kFp16;
  return has_bf16 ? Precision::kBf16 : Precision::kFp32;
}

}  // namespace tokendrop

#endif  // TOKENDROP_MODEL_CHOOSE_DEVICE_H_
