#ifndef TOKENDROP_MODEL_BACKENDS_CUDA_CARD_START_KERNEL_H_
#define TOKENDROP_MODEL_BACKENDS_CUDA_CARD_START_KERNEL_H_

#include <cuda_runtime_api.h>

#include "model/backends/cuda/launch.h"

namespace tokendrop::gpu {

// Queues a kernel on `stream`, whose card must be the thread's current one.
cudaError_t StartKernel(NumberType type, const Launch& launch,
                        cudaStream_t stream);

}  // namespace tokendrop::gpu

#endif  // TOKENDROP_MODEL_BACKENDS_CUDA_CARD_START_KERNEL_H_
