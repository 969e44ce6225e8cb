#ifndef TOKENDROP_MODEL_DEVICE_H_
#define TOKENDROP_MODEL_DEVICE_H_

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "core/names.h"

namespace tokendrop {

struct Device {
  int gpu = -1;  // The CUDA device's index, or negative for the CPU.

  bool is_cpu() const { return gpu < 0; }

  // "cpu" or "cuda:0".
  std::string Name() const;
};

// Takes "cpu", "cuda", "cuda:N", or "auto" for the first GPU if there is one.
absl::StatusOr<Device> ChooseDevice(std::string_view name);

// The arithmetic of decoding. Checkpoints are the same for all.
enum class Precision : uint8_t { kAuto, kFp32, kInt8, kFp16, kBf16 };
inline constexpr EnumNames<Precision, 5> kPrecisionNames{
    "precision", {"auto", "fp32", "int8", "fp16", "bf16"}};

// Refuses what `device` cannot do, and turns kAuto into fp32 on a CPU and into
// bf16 on a GPU, or fp16 on a card without it.
absl::StatusOr<Precision> ChoosePrecision(Precision wanted, Device device);

// What decodes on a GPU: LibTorch's operations, or kernels of our own.
enum class GpuBackend : uint8_t { kAuto, kAten, kCuda };
inline constexpr EnumNames<GpuBackend, 3> kGpuBackendNames{
    "backend", {"auto", "aten", "cuda"}};

// Sets how many threads LibTorch may use inside one operation, and keeps freed
// memory for reuse. Call it at the start of `main`.
void ConfigureTorch(int threads);

}  // namespace tokendrop

#endif  // TOKENDROP_MODEL_DEVICE_H_
