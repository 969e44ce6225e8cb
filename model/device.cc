#include "model/device.h"

#include <ATen/Context.h>
#include <ATen/Parallel.h>
#include <dlfcn.h>
#include <malloc.h>

#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "core/status.h"

namespace tokendrop {
namespace {

// Cards compute in bf16 from compute capability 8 on. Only the driver is asked,
// as LibTorch tells that through headers that a CPU build lacks.
bool HasBf16(Device device) {
  constexpr int kComputeCapabilityMajor = 75;
  void* driver = dlopen("libcuda.so.1", RTLD_LAZY);  // LibTorch has it open.
  if (driver == nullptr) return false;
  const auto get_device =
      reinterpret_cast<int (*)(int*, int)>(dlsym(driver, "cuDeviceGet"));
  const auto get_attribute = reinterpret_cast<int (*)(int*, int, int)>(
      dlsym(driver, "cuDeviceGetAttribute"));
  int handle = 0;
  int major = 0;
  return get_device != nullptr && get_attribute != nullptr &&
         get_device(&handle, device.gpu) == 0 &&
         get_attribute(&major, kComputeCapabilityMajor, handle) == 0 &&
         major >= 8;
}

}  // namespace

std::string Device::Name() const {
  return is_cpu() ? "cpu" : absl::StrCat("cuda:", gpu);
}

absl::StatusOr<Device> ChooseDevice(std::string_view name) {
  if (name == "cpu") return Device{};
  const at::CUDAHooksInterface& cuda = at::detail::getCUDAHooks();
  const int gpus = cuda.hasCUDA() ? cuda.deviceCount() : 0;
  if (name == "auto") return Device{.gpu = gpus > 0 ? 0 : -1};

  int index = 0;
  std::string_view rest = name;
  if (name != "cuda" && !(absl::ConsumePrefix(&rest, "cuda:") &&
                          absl::SimpleAtoi(rest, &index) && index >= 0)) {
    return Invalid("--device must be auto, cpu, cuda or cuda:N, got '", name,
                   "'");
  }
  if (index < gpus) return Device{.gpu = index};
  if (gpus > 0) {
    return Invalid("--device ", name, ": the GPUs here are numbered 0 to ",
                   gpus - 1);
  }
  return Invalid("--device ", name, ": ",
                 cuda.hasCUDART() ? "no usable GPU was found"
                                  : "this build's LibTorch has no CUDA",
                 "; use --device cpu");
}

absl::StatusOr<Precision> ChoosePrecision(Precision wanted, Device device) {
  using enum Precision;
  if (wanted == kFp32) return wanted;
  if (device.is_cpu()) {
    if (wanted == kAuto) return kFp32;
    if (wanted == kInt8) return wanted;
    return Invalid("--precision ", kPrecisionNames.Name(wanted),
                   " needs a GPU; a CPU has fp32 and int8");
  }
  if (wanted == kInt8)
    return Invalid(
        "--precision int8 needs --device cpu; a GPU has fp32, fp16 and bf16");
  if (wanted == kFp16) return wanted;
  if (HasBf16(device)) return kBf16;
  if (wanted == kAuto) return kFp16;
  return Invalid("--precision bf16: ", device.Name(),
                 " does not have it; use fp16");
}

void ConfigureTorch(int threads) {
  at::set_num_threads(threads);
#ifdef __GLIBC__
  // By default glibc maps each large tensor afresh, and every step would fault
  // all its pages in again.
  // NOLINTBEGIN(concurrency-mt-unsafe): no other thread runs yet.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 512 << 20);
  // NOLINTEND(concurrency-mt-unsafe)
#endif
}

}  // namespace tokendrop
