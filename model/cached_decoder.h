#ifndef TOKENDROP_MODEL_CACHED_DECODER_H_
#define TOKENDROP_MODEL_CACHED_DECODER_H_

#include <cstdint>
#include <functional>
#include <memory>

#include "absl/status/statusor.h"
#include "model/config.h"
#include "model/device.h"
#include "model/host_tensor.h"
#include "model/step_decoder.h"

namespace tokendrop {

enum class KernelChoice : uint8_t { kFastest, kPlainAten };

// Makes decoders that share one copy of the weights. Thread-safe.
using DecoderFactory = std::function<std::unique_ptr<StepDecoder>()>;

// Moves `weights` to `device` and packs them.
absl::StatusOr<DecoderFactory> PrepareDecoders(
    const ModelConfig& config, HostTensors weights, Device device,
    KernelChoice kernels = KernelChoice::kFastest);

}  // namespace tokendrop

#endif  // TOKENDROP_MODEL_CACHED_DECODER_H_
