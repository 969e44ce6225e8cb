#ifndef TOKENDROP_MODEL_BACKENDS_CPU_CPU_DECODERS_H_
#define TOKENDROP_MODEL_BACKENDS_CPU_CPU_DECODERS_H_

#include "absl/status/statusor.h"
#include "model/backends/device.h"
#include "model/transformer/config.h"
#include "model/transformer/step_decoder.h"
#include "model/weights/host_tensor.h"

namespace tokendrop {

// With CpuKernels, in fp32 or int8. It reads the weights of TensorTable(config)
// once, and needs `read` no more.
absl::StatusOr<DecoderFactory> PrepareCpuDecoders(const ModelConfig& config,
                                                  const WeightReader& read,
                                                  Precision precision);

// Rises whenever those decoders' results change for such a model, so that saved
// results are not mixed with new ones.
int CpuRevision(const ModelConfig& config, Precision precision);

}  // namespace tokendrop

#endif  // TOKENDROP_MODEL_BACKENDS_CPU_CPU_DECODERS_H_
