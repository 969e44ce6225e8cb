#include <memory>
#include <utility>

#include "model/backends/aten/aten_kernels.h"
#include "model/cached_decoder.h"
#include "model/decoders.h"
#include "model/weight_reader.h"

namespace tokendrop {
namespace {

at::ScalarType TypeOf(Precision precision) {
  if (precision == Precision::kFp16) return at::kHalf;
  return precision == Precision::kBf16 ? at::kBFloat16 : at::kFloat;
}

}  // namespace

absl::StatusOr<DecoderFactory> PrepareAtenDecoders(const ModelConfig& config,
                                                   const WeightReader& read,
                                                   Device device,
                                                   Precision precision) {
  return CatchTorch([&]() -> absl::StatusOr<DecoderFactory> {
    Tensors tensors;
    for (const TensorSpec& spec : TensorTable(config)) {
      TD_ASSIGN_OR_RETURN(const HostTensor tensor, ReadTensor(read, spec));
      tensors[spec.name] =
          ToDevice(tensor, TorchDevice(device)).to(TypeOf(precision));
    }
    return [transformer = std::make_shared<const Transformer<AtenKernels>>(
                config, AtenWeights(tensors)),
            kernels = AtenKernels(config, tensors.at(kOutputBias).options())] {
      return std::make_unique<CachedDecoder<AtenKernels>>(
          transformer, std::make_unique<AtenKernels>(kernels));
    };
  });
}

}  // namespace tokendrop
