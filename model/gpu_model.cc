#include "model/gpu_model.h"

#include <algorithm>

#include "base/random.h"
#include "base/status.h"
#include "model/backends/compare_decoders.h"
#include "model/backends/cpu/cpu_decoders.h"
#include "model/backends/cuda/card.h"
#include "model/backends/cuda/cuda_decoders.h"
#include "model/backends/plugin/gpu_plugin.h"
#include "model/transformer/weight_reader.h"

namespace tokendrop {
namespace {

// A small model that takes the same kernels as one with `config`. A real
// model's weights can magnify rounding until it looks like a fault.
ModelConfig StandInFor(ModelConfig config) {
  config.encoder_layers = config.decoder_layers = 1;
  config.feed_forward_width = 64;
  config.source_vocabulary_size = config.target_vocabulary_size = 301;
  config.max_source_length = config.max_positions = 32;
  config.scale_attention = true;
  config.scale_output = config.tied_output = false;
  return config;
}

// Biases and norms are moved off their initial values, which would hide a slip.
HostTensors MadeUpWeights(const ModelConfig& config) {
  const std::vector<TensorSpec> table = TensorTable(config);
  HostTensors weights = InitialTensors(table, 1);
  Random random(1);
  for (const TensorSpec& spec : table) {
    if (spec.initializer != Initializer::kZeros &&
        spec.initializer != Initializer::kOnes)
      continue;
    for (float& x : weights[spec.name].values)
      x += static_cast<float>(random.Uniform() - 0.5);
  }
  return weights;
}

absl::StatusOr<DecoderFactory> PrepareOurKernels(const WeightReader& read,
                                                 const Model& model) {
  TD_ASSIGN_OR_RETURN(
      const gpu::StreamFactory streams,
      gpu::StreamsOn(model.device.gpu, NumberTypeOf(model.precision)));
  TD_RETURN_IF_ERROR(CheckCudaShape(model.config));
  TD_RETURN_IF_ERROR(
      About("the trial of our kernels against the CPU's",
            TryCudaKernels(model.config, model.precision, streams)));
  return PrepareCudaDecoders(model.config, read, streams);
}

}  // namespace

absl::Status TryCudaKernels(const ModelConfig& config, Precision precision,
                            const gpu::StreamFactory& streams) {
  const ModelConfig small = StandInFor(config);
  const HostTensors weights = MadeUpWeights(small);
  TD_ASSIGN_OR_RETURN(
      const DecoderFactory trusted,
      PrepareCpuDecoders(small, ReaderOf(weights), Precision::kFp32));
  TD_ASSIGN_OR_RETURN(const DecoderFactory tried,
                      PrepareCudaDecoders(small, ReaderOf(weights), streams));
  return CompareDecoders(small, precision, *trusted(), *tried());
}

absl::Status PrepareOnGpu(const WeightReader& read, GpuBackend backend,
                          Model& model) {
  if (backend == GpuBackend::kCuda) {
    model.backend = "cuda";
    TD_ASSIGN_OR_RETURN(
        model.new_decoder,
        About("`backend` cuda", PrepareOurKernels(read, model)));
  } else {
    model.backend = "aten";
    TD_ASSIGN_OR_RETURN(const GpuPlugin* plugin, LoadGpuPlugin());
    TD_ASSIGN_OR_RETURN(model.new_decoder,
                        plugin->prepare_aten_decoders(
                            model.config, read, model.device, model.precision));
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
