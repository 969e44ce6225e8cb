// The plug-in's own side.

#include <string_view>

#include "model/backends/aten/torch_runtime.h"
#include "model/backends/plugin/gpu_plugin.h"

namespace tokendrop {

const GpuPlugin* TokendropGpuPlugin(const char* interface) {
  static constexpr GpuPlugin kPlugin{
      .count_cards = gpu::CountCards,
      .describe_card = gpu::DescribeCard,
      .check_card = gpu::CheckCard,
      .streams_on = gpu::StreamsOn,
      .prepare_aten_decoders = PrepareAtenDecoders};
  if (std::string_view(interface) != TOKENDROP_GPU_INTERFACE) return nullptr;
  // Each worker is a thread already, and the card does the arithmetic.
  ConfigureTorch(/*threads=*/1);
  return &kPlugin;
}

}  // namespace tokendrop
