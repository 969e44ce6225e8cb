#include <memory>
#include <new>

#include "core/status.h"
#include "model/backends/cpu/cpu_kernels.h"
#include "model/backends/cpu/cpu_weights.h"
#include "model/cached_decoder.h"
#include "model/decoders.h"

namespace tokendrop {

absl::StatusOr<DecoderFactory> PrepareCpuDecoders(const ModelConfig& config,
                                                  const WeightReader& read,
                                                  Precision precision) {
  std::shared_ptr<const Transformer<CpuKernels>> transformer;
  absl::Status status;
  TD_RETURN_IF_ERROR(CpuKernels::Infer([&] {
    CpuWeights weights(TensorTable(config), read,
                       precision == Precision::kInt8);
    transformer =
        std::make_shared<const Transformer<CpuKernels>>(config, weights);
    status = weights.status();
  }));
  TD_RETURN_IF_ERROR(status);
  return [transformer, positions = std::make_shared<const HostTensor>(
                           PositionTable(config))] {
    return std::make_unique<CachedDecoder<CpuKernels>>(
        transformer,
        std::make_unique<CpuKernels>(transformer->config(), positions));
  };
}

}  // namespace tokendrop
