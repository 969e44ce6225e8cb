#include "model/choose_device.h"

#include <ATen/Context.h>
#include <ATen/Parallel.h>
#include <malloc.h>

#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "core/status.h"
#include "model/backends/cuda/card.h"

namespace tokendrop {
namespace {

bool HasBf16(Device device) {
  const absl::StatusOr<gpu::CardFacts> card = gpu::DescribeCard(device.gpu);
  return card.ok() && card->capability >= 80;
}

}  // namespace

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
