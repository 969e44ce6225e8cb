#ifndef TOKENDROP_MODEL_BACKENDS_DEVICE_H_
#define TOKENDROP_MODEL_BACKENDS_DEVICE_H_

#include <cstdint>
#include <string>

#include "absl/strings/str_cat.h"
#include "base/names.h"

namespace tokendrop {

struct Device {
  int gpu = -1;  // The CUDA device's index, or negative for the CPU.

  bool is_cpu() const { return gpu < 0; }

  // "cpu" or "cuda:0".
  std::string Name() const {
    return is_cpu() ? "cpu" : absl::StrCat("cuda:", gpu);
  }
};

// The arithmetic of decoding. Checkpoints are the same for all.
enum class Precision : uint8_t { kAuto, kFp32, kInt8, kFp16, kBf16 };
inline constexpr EnumNames<Precision, 5> kPrecisionNames{
    "precision", {"auto", "fp32", "int8", "fp16", "bf16"}};

// What decodes on a GPU: LibTorch's operations, or kernels of our own.
enum class GpuBackend : uint8_t { kAuto, kAten, kCuda };
inline constexpr EnumNames<GpuBackend, 3> kGpuBackendNames{
    "backend", {"auto", "aten", "cuda"}};

}  // namespace tokendrop

#endif  // TOKENDROP_MODEL_BACKENDS_DEVICE_H_
