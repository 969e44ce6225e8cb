#include "train/cli/run_flags.h"

#include <algorithm>
#include <thread>

#include "base/os/cpu_count.h"
#include "flags/console/progress.h"
#include "model/backends/aten/torch_runtime.h"
#include "model/choose_device.h"

namespace tokendrop {
namespace {

bool CpuHasBf16() {
#ifdef __x86_64__
  return __builtin_cpu_supports("avx512bf16") != 0;
#else
  return false;
#endif
}

absl::StatusOr<Precision> TrainingPrecision(const RunFlags& flags,
                                            Device device) {
  const Precision wanted = flags.precision;
  if (flags.is_frozen && device.is_cpu() &&
      (wanted == Precision::kAuto || wanted == Precision::kInt8))
    return Precision::kInt8;
  if (wanted == Precision::kAuto && !device.is_cpu())
    return GpuHasBf16(device) ? Precision::kBf16 : Precision::kFp16;
  if (wanted == Precision::kInt8 ||
      (wanted == Precision::kFp16 && device.is_cpu())) {
    return Invalid("--precision ", kPrecisionNames.Name(wanted),
                   ": a CPU trains in fp32 or bf16, and an adapter also in "
                   "int8; a GPU trains in fp32, bf16 or fp16");
  }
  if (wanted != Precision::kBf16 || !device.is_cpu())
    return ChoosePrecision(wanted, device);
  if (!CpuHasBf16())
    Warn(
        "--precision bf16: this CPU lacks AVX-512's bf16, so fp32 is likely "
        "faster");
  return wanted;
}

}  // namespace

void AddRunFlags(CLI::App& app, RunFlags& flags) {
  RunOptions& run = flags.run;
  app.add_option("--output", run.output,
                 "Folder for the checkpoints, the training state and the log")
      ->type_name("DIR");
  app.add_option("--save-every", run.save_every,
                 "Steps between saves, each with a validation");
  app.add_option("--keep-last", run.keep_last,
                 "Keep this many of them in checkpoints/, as for average");
  app.add_option("--log-every", run.log_every,
                 "Steps between lines of log.jsonl");
  app.add_option("--device", flags.device, "auto, cpu, cuda or cuda:N");
  AddEnumFlag(app, "--precision", flags.precision, kPrecisionNames,
              "auto is bf16 on a GPU, or else fp16 if the model fits it; on a "
              "CPU it is int8 for an adapter; otherwise fp32")
      ->type_name("auto|fp32|bf16|fp16|int8");
  app.add_option("--accumulate", run.placement.accumulate,
                 "Take each batch in this many passes, to need less memory");
  app.add_option(
      "--threads", flags.threads,
      "CPU threads of each rank; by default, its share of the cores");
}

absl::StatusOr<RunOptions> Place(const RunFlags& flags, Ranks& ranks) {
  RunOptions run = flags.run;
  if (run.output.empty()) return Invalid("--output is required (see --help)");
  const auto cores = static_cast<int>(std::thread::hardware_concurrency());
  run.threads = flags.threads.value_or(std::clamp(
      cores / ranks.local_size(), 1, UsableCpus(ranks.local_size())));
  TD_RETURN_IF_ERROR(Validate(run));

  Placement& placement = run.placement;
  placement.ranks = &ranks;
  TD_ASSIGN_OR_RETURN(placement.device, ChooseDevice(flags.device));
  if (!placement.device.is_cpu() && !flags.device.starts_with("cuda:")) {
    // A launcher may also show each rank only its own GPU.
    placement.device = ChooseDevice(absl::StrCat("cuda:", ranks.local_rank()))
                           .value_or(placement.device);
  }
  ConfigureTorch(run.threads);  // After the GPU plug-in, which sets its own.
  TD_ASSIGN_OR_RETURN(placement.precision,
                      TrainingPrecision(flags, placement.device));
  return run;
}

void FitPrecision(const RunFlags& flags, const ModelConfig& model,
                  Placement& placement) {
  if (flags.precision == Precision::kAuto &&
      placement.precision == Precision::kFp16)
    placement.precision = BestGpuPrecision(model.fits_fp16, /*has_bf16=*/false);
}

}  // namespace tokendrop
