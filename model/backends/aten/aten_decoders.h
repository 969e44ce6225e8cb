#ifndef TOKENDROP_MODEL_BACKENDS_ATEN_ATEN_DECODERS_H_
#define TOKENDROP_MODEL_BACKENDS_ATEN_ATEN_DECODERS_H_

#include "absl/status/statusor.h"
#include "model/backends/device.h"
#include "model/transformer/config.h"
#include "model/transformer/step_decoder.h"
#include "model/weights/host_tensor.h"

namespace tokendrop {

// With AtenKernels, in fp32, fp16 or bf16. It reads the weights of
// TensorTable(config) once, and needs `read` no more.
absl::StatusOr<DecoderFactory> PrepareAtenDecoders(const ModelConfig& config,
                                                   const WeightReader& read,
                                                   Device device,
                                                   Precision precision);

}  // namespace tokendrop

#endif  // TOKENDROP_MODEL_BACKENDS_ATEN_ATEN_DECODERS_H_
