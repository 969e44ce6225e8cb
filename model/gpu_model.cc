#include "model/gpu_model.h"

#include <algorithm>
#include <utility>

#include "core/status.h"
#include "model/backends/aten/aten_decoders.h"
#include "model/backends/compare_decoders.h"
#include "model/backends/cuda/card.h"
#include "model/backends/cuda/cuda_decoders.h"

namespace tokendrop {
namespace {

// `model` has ATen's decoders, to compare with.
absl::StatusOr<DecoderFactory> PrepareOurKernels(const WeightReader& read,
                                                 const Model& model) {
  TD_ASSIGN_OR_RETURN(
      const gpu::StreamFactory streams,
      gpu::StreamsOn(model.device.gpu, NumberTypeOf(model.precision)));
  TD_ASSIGN_OR_RETURN(DecoderFactory ours,
                      PrepareCudaDecoders(model.config, read, streams));
  TD_RETURN_IF_ERROR(About("the comparison with --backend aten",
                           CompareDecoders(model.config, model.precision,
                                           *model.new_decoder(), *ours())));
  return ours;
}

}  // namespace

absl::Status PrepareOnGpu(const WeightReader& read, GpuBackend backend,
                          Model& model) {
  model.backend = "aten";
  TD_ASSIGN_OR_RETURN(
      model.new_decoder,
      PrepareAtenDecoders(model.config, read, model.device, model.precision));
  if (backend == GpuBackend::kCuda) {
    TD_ASSIGN_OR_RETURN(
        model.new_decoder,
        About("--backend cuda", PrepareOurKernels(read, model)));
    model.backend = "cuda";
    TD_RETURN_IF_ERROR(ReleaseAtenMemory());
  }
  TD_ASSIGN_OR_RETURN(const gpu::CardFacts card,
                      gpu::DescribeCard(model.device.gpu));
  model.batch_limits =
      GpuBatchLimits(model.config, model.precision, card.free_bytes);
  return absl::OkStatus();
}

BatchLimits GpuBatchLimits(const ModelConfig& config, Precision precision,
                           int64_t free_bytes) {
  // More rows than this make a step no more efficient, only slower to end.
  constexpr int64_t kMostRows = 2048;
  const auto number =
      static_cast<int64_t>(gpu::SizeOf(NumberTypeOf(precision)));
  // ATen holds a row's logits twice more in fp32.
  const int64_t row_bytes = config.target_vocabulary_size * (number + 8);
  const int64_t slot_bytes =
      number * 2 * config.AttentionWidth() * config.decoder_layers;
  // Half goes to the rows and half to the cache.
  const int64_t half = free_bytes / 16;
  const int64_t rows = std::clamp<int64_t>(half / row_bytes, 1, kMostRows);
  return {.most = {.cost = BatchLimits::kNone,
                   .rows = rows,
                   .slots = std::min(half / slot_bytes, BatchLimits::kNone)},
          .encoded_at_once = 4 * rows,
          .admit_in_groups = true};
}

}  // namespace tokendrop
