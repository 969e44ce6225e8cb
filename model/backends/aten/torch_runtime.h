#ifndef TOKENDROP_MODEL_BACKENDS_ATEN_TORCH_RUNTIME_H_
#define TOKENDROP_MODEL_BACKENDS_ATEN_TORCH_RUNTIME_H_

namespace tokendrop {

// Sets how many threads LibTorch may use inside one operation, and keeps freed
// memory for reuse. Call it before any other thread uses LibTorch.
void ConfigureTorch(int threads);

}  // namespace tokendrop

#endif  // TOKENDROP_MODEL_BACKENDS_ATEN_TORCH_RUNTIME_H_
