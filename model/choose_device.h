#ifndef TOKENDROP_MODEL_CHOOSE_DEVICE_H_
#define TOKENDROP_MODEL_CHOOSE_DEVICE_H_

#include <string_view>

#include "absl/status/statusor.h"
#include "model/backends/device.h"

namespace tokendrop {

// Takes "cpu", "cuda", "cuda:N", or "auto" for the first GPU if there is one.
absl::StatusOr<Device> ChooseDevice(std::string_view name);

// Refuses what `device` cannot do, and turns kAuto into fp32 on a CPU and into
// bf16 on a GPU, or fp16 on a card without it.
absl::StatusOr<Precision> ChoosePrecision(Precision wanted, Device device);

}  // namespace tokendrop

#endif  // TOKENDROP_MODEL_CHOOSE_DEVICE_H_
