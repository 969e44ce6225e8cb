#ifndef TOKENDROP_MODEL_BACKENDS_CUDA_CUDA_DECODERS_H_
#define TOKENDROP_MODEL_BACKENDS_CUDA_CUDA_DECODERS_H_

#include "absl/status/statusor.h"
#include "model/backends/cuda/stream.h"
#include "model/backends/device.h"
#include "model/transformer/config.h"
#include "model/transformer/step_decoder.h"
#include "model/weights/host_tensor.h"

namespace tokendrop {

// For fp32, fp16 or bf16.
gpu::NumberType NumberTypeOf(Precision precision);

// InvalidArgument for a shape that the kernels cannot take.
absl::Status CheckCudaShape(const ModelConfig& config);

// With CudaKernels, in the streams' type of number. Each decoder takes a stream
// of its own. It reads the weights of TensorTable(config) once. It refuses a
// shape that the kernels cannot take.
absl::StatusOr<DecoderFactory> PrepareCudaDecoders(
    const ModelConfig& config, const WeightReader& read,
    const gpu::StreamFactory& new_stream);

}  // namespace tokendrop

#endif  // TOKENDROP_MODEL_BACKENDS_CUDA_CUDA_DECODERS_H_
