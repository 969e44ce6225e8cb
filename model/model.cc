#include "model/model.h"

#include <limits>
#include <utility>

#include "core/status.h"
#include "model/backends/cpu/cpu_decoders.h"
#include "model/gpu_model.h"
#include "model/transformer/tensor_table.h"

namespace tokendrop {
namespace {

// Padding is no word, and Marian has no such token, so it must take no share of
// the softmax.
WeightReader WithoutPadding(const LazyCheckpoint& checkpoint) {
  return [&checkpoint](const std::string& name, int64_t first,
                       absl::Span<float> values) {
    TD_RETURN_IF_ERROR(checkpoint.read(name, first, values));
    const int64_t at =
        checkpoint.info.vocabularies.target->special().padding - first;
    if (name == kOutputBias && at >= 0 && at < std::ssize(values)) {
      values[at] = -std::numeric_limits<float>::infinity();
    }
    return absl::OkStatus();
  };
}

absl::Status PrepareOnCpu(const WeightReader& read, Model& model) {
  model.backend = "cpu";
  // A core is fastest while a step's data fit its cache, unless the weights do
  // not and more rows must share the wait for them.
  if (model.parameters >= 10'000'000) model.batch_limits.most.cost *= 2;
  TD_ASSIGN_OR_RETURN(model.new_decoder,
                      PrepareCpuDecoders(model.config, read, model.precision));
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::shared_ptr<const Model>> PrepareModel(
    const LazyCheckpoint& checkpoint, Device device, Precision precision,
    GpuBackend backend) {
  const CheckpointInfo& info = checkpoint.info;
  Model model{.config = info.config,
              .source_language = info.source_language,
              .target_language = info.target_language,
              .vocabularies = info.vocabularies,
              .device = device,
              .precision = precision};
  TD_ASSIGN_OR_RETURN(model.hash, HashOf(checkpoint));
  // Results differ between precisions, so reports and saved state must not mix.
  if (precision != Precision::kFp32)
    model.hash += "-" + kPrecisionNames.Name(precision);
  for (const TensorSpec& spec : TensorTable(info.config))
    model.parameters += ValueCount(spec.shape);
  const WeightReader read = WithoutPadding(checkpoint);
  TD_RETURN_IF_ERROR(device.is_cpu() ? PrepareOnCpu(read, model)
                                     : PrepareOnGpu(read, backend, model));
  return std::make_shared<const Model>(std::move(model));
}

}  // namespace tokendrop
