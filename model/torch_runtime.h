#ifndef TOKENDROP_MODEL_TORCH_RUNTIME_H_
#define TOKENDROP_MODEL_TORCH_RUNTIME_H_

// What a process asks of LibTorch as a whole. without_torch.cc stands in for it
// in a slim build.
namespace tokendrop {

int CountGpus();

// For when that gives 0.
const char* WhyNoGpu();

// Sets how many threads LibTorch may use inside one operation, and keeps freed
// memory for reuse. Call it at the start of `main`.
void ConfigureTorch(int threads);

}  // namespace tokendrop

#endif  // TOKENDROP_MODEL_TORCH_RUNTIME_H_
