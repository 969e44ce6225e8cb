#ifndef TOKENDROP_MODEL_GPU_MODEL_H_
#define TOKENDROP_MODEL_GPU_MODEL_H_

#include <cstdint>

#include "absl/status/status.h"
#include "model/backends/cuda/stream.h"
#include "model/model.h"

namespace tokendrop {

// Gives `model` its backend, decoders and batch limits, from its configuration,
// device and precision.
//
// kAuto is kAten, as our kernels have yet to pass on a real card. They give an
// error if they cannot run on this one, or fail TryCudaKernels.
absl::Status PrepareOnGpu(const WeightReader& read, GpuBackend backend,
                          Model& model);

// Runs our kernels on a made-up model with the widths of `config`, and gives an
// error if the result is not a CPU's, up to rounding to `precision`.
absl::Status TryCudaKernels(const ModelConfig& config, Precision precision,
                            const gpu::StreamFactory& streams);

// Limits under which one batch takes about an eighth of `free_bytes` at most.
BatchLimits GpuBatchLimits(const ModelConfig& config, Precision precision,
                           int64_t free_bytes);

}  // namespace tokendrop

#endif  // TOKENDROP_MODEL_GPU_MODEL_H_
