#ifndef TOKENDROP_MODEL_BACKENDS_PLUGIN_GPU_PLUGIN_H_
#define TOKENDROP_MODEL_BACKENDS_PLUGIN_GPU_PLUGIN_H_

#include "absl/status/statusor.h"
#include "model/backends/aten/aten_decoders.h"
#include "model/backends/cuda/card.h"

// LibTorch and CUDA are linked to libtokendrop-gpu.so alone, so a process that
// decodes on a CPU never loads them. Outside that plug-in, the functions of
// card.h load it and pass the call on.
namespace tokendrop {

struct GpuPlugin {
  decltype(&gpu::CountCards) count_cards;
  decltype(&gpu::DescribeCard) describe_card;
  decltype(&gpu::CheckCard) check_card;
  decltype(&gpu::StreamsOn) streams_on;
  decltype(&PrepareAtenDecoders) prepare_aten_decoders;
};

// The first call loads it from the program's library path, for the life of the
// process. Thread-safe.
//
// Errors:
//   NotFound            it is not there, or a library that it needs is not.
//   FailedPrecondition  it is from another version of tokendrop.
absl::StatusOr<const GpuPlugin*> LoadGpuPlugin();

// Whether this machine has NVIDIA's driver. It does not load the plug-in.
bool HasGpuDriver();

// The plug-in's only symbol. `interface` is a hash of the version, this header
// and all that it includes. Null if the plug-in was built with another.
extern "C" const GpuPlugin* TokendropGpuPlugin(const char* interface);

}  // namespace tokendrop

#endif  // TOKENDROP_MODEL_BACKENDS_PLUGIN_GPU_PLUGIN_H_
