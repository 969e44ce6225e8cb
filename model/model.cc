#include "model/model.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "model/backends/cpu/cpu_decoders.h"
#include "model/checkpoint/directions.h"
#include "model/checkpoint/model_hash.h"
#include "model/choose_device.h"
#include "model/gpu_model.h"
#include "model/transformer/tensor_table.h"

namespace tokendrop {
namespace {

// Padding, reserved pieces and spare rows are no words. So they must take no
// share of the softmax.
WeightReader WithWordsOnly(HashingReader& reader, const Tokenizer& vocabulary) {
  return [&](const std::string& name, int64_t first, absl::Span<float> values) {
    TD_RETURN_IF_ERROR(reader.Read(name, first, values));
    if (name != kOutputBias) return absl::OkStatus();
    for (int64_t id = first; id < first + std::ssize(values); ++id) {
      if (id == vocabulary.special().padding || id >= vocabulary.size() ||
          std::ranges::binary_search(vocabulary.reserved(), id))
        values[id - first] = kNever;
    }
    return absl::OkStatus();
  };
}

absl::Status PrepareOnCpu(const WeightReader& read, Model& model) {
  model.backend = "cpu";
  // A core is fastest while a step's data fit its cache, unless the weights do
  // not and more rows must share the wait for them. In int8 a row's cache is
  // smaller.
  if (model.parameters >= 10'000'000)
    model.batch_limits.most.cost *= model.precision == Precision::kInt8 ? 3 : 2;
  // More would only take more memory.
  model.batch_limits.encoded_at_once = 192;
  TD_ASSIGN_OR_RETURN(model.new_decoder,
                      PrepareCpuDecoders(model.config, read, model.precision));
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::shared_ptr<const Model>> PrepareModel(
    const LazyCheckpoint& checkpoint, Device device, Precision precision,
    GpuBackend backend) {
  const CheckpointInfo info = WithEveryPrompt(checkpoint.info);
  if (precision == Precision::kAuto)
    precision = BestGpuPrecision(info.config.fits_fp16, GpuHasBf16(device));
  if (precision == Precision::kFp16 && !info.config.fits_fp16) {
    return Invalid(
        "`precision` fp16: this kind of model overflows in it; use auto");
  }
  Model model{
      .config = info.config,
      .languages = {.usual = {info.source_language, info.target_language}},
      .vocabularies = info.vocabularies,
      .device = device,
      .precision = precision};
  model.SetPrompts(info.prompts);
  for (const TensorSpec& spec : TensorTable(info.config))
    model.parameters += ValueCount(spec.shape);
  HashingReader reader(checkpoint);
  const WeightReader read = WithWordsOnly(reader, *info.vocabularies.target);
  TD_RETURN_IF_ERROR(device.is_cpu() ? PrepareOnCpu(read, model)
                                     : PrepareOnGpu(read, backend, model));
  TD_ASSIGN_OR_RETURN(model.hash, reader.Finish());
  // Results differ between precisions, so reports and saved state must not mix.
  if (precision != Precision::kFp32)
    model.hash += "-" + kPrecisionNames.Name(precision);
  if (const int revision = CpuRevision(info.config, precision);
      device.is_cpu() && revision > 1)
    absl::StrAppend(&model.hash, "-r", revision);
  return std::make_shared<const Model>(std::move(model));
}

}  // namespace tokendrop
