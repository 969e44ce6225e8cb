#include "model/choose_device.h"

#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "base/status.h"
#include "model/backends/cuda/card.h"
#include "model/backends/plugin/gpu_plugin.h"

namespace tokendrop {

bool GpuHasBf16(Device device) {
  if (device.is_cpu()) return false;
  const absl::StatusOr<gpu::CardFacts> card = gpu::DescribeCard(device.gpu);
  return card.ok() && card->capability >= 80;
}

absl::StatusOr<Device> ChooseDevice(std::string_view name) {
  if (name == "cpu" || (name == "auto" && !HasGpuDriver())) return Device{};

  int index = 0;
  std::string_view rest = name;
  if (name != "auto" && name != "cuda" &&
      !(absl::ConsumePrefix(&rest, "cuda:") && absl::SimpleAtoi(rest, &index) &&
        index >= 0)) {
    return Invalid("`device` must be auto, cpu, cuda or cuda:N, got '", name,
                   "'");
  }
  const absl::StatusOr<int> gpus = gpu::CountCards();
  if (!gpus.ok()) {
    // A plug-in of another version is a broken installation, and no sign that
    // a CPU is wanted.
    if (name == "auto" && !absl::IsFailedPrecondition(gpus.status()))
      return Device{};
    return Invalid("`device` ", name, ": ", gpus.status().message(),
                   "; use `device` cpu");
  }
  if (index < *gpus) return Device{.gpu = index};
  return Invalid("`device` ", name, ": the GPUs here are numbered 0 to ",
                 *gpus - 1);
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
