// torch_runtime.h and gpu_model.h for a slim build, which has only CPUs.

#include "model/gpu_model.h"
#include "model/torch_runtime.h"

namespace tokendrop {

int CountGpus() { return 0; }

const char* WhyNoGpu() { return "this slim build is for CPUs"; }

void ConfigureTorch(int /*threads*/) {}

absl::Status PrepareOnGpu(const WeightReader& /*read*/, GpuBackend /*backend*/,
                          Model& /*model*/) {
  return absl::UnimplementedError(WhyNoGpu());
}

}  // namespace tokendrop
