#include "model/choose_device.h"

#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "base/status.h"
#include "model/backends/cuda/card.h"
#include "model/torch_runtime.h"

namespace tokendrop {

bool GpuHasBf16(Device device) {
  if (device.is_cpu()) return false;
  const absl::StatusOr<gpu::CardFacts> card = gpu::DescribeCard(device.gpu);
  return card.ok() && card->capability >= 80;
}

absl::StatusOr<Device> ChooseDevice(std::string_view name) {
  if (name == "cpu") return Device{};
  const int gpus = CountGpus();
  if (name == "auto") return Device{.gpu = gpus > 0 ? 0 : -1};

  int index = 0;
  std::string_view rest = name;
  if (name != "cuda" && !(absl::ConsumePrefix(&rest, "cuda:") &&
                          absl::SimpleAtoi(rest, &index) && index >= 0)) {
    return Invalid("`device` must be auto, cpu, cuda or cuda:N, got '", name,
                   "'");
  }
  if (index < gpus) return Device{.gpu = index};
  if (gpus > 0) {
    return Invalid("`device` ", name, ": the GPUs here are numbered 0 to ",
                   gpus - 1);
  }
  return Invalid("`device` ", name, ": ", WhyNoGpu(), "; use `device` cpu");
}

absl::StatusOr<Precision> ChoosePrecision(Precision wanted, Device device) {
  using enum Precision;
  if (wanted == kFp32) return wanted;
  if (device.is_cpu()) {
    if (wanted == kAuto) return kFp32;
    if (wanted == kInt8) return wanted;
    return Invalid("`precision` ", kPrecisionNames.Name(wanted),
                   " needs a GPU; a CPU has fp32 and int8");
  }
  if (wanted == kInt8)
    return Invalid(
        "`precision` int8 needs `device` cpu; a GPU has fp32, fp16 and bf16");
  if (wanted != kBf16 || GpuHasBf16(device)) return wanted;
  return Invalid("`precision` bf16: ", device.Name(),
                 " does not have it; use auto");
}

}  // namespace tokendrop
