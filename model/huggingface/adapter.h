#ifndef TOKENDROP_MODEL_HUGGINGFACE_ADAPTER_H_
#define TOKENDROP_MODEL_HUGGINGFACE_ADAPTER_H_

#include <string>

#include "absl/status/statusor.h"
#include "model/checkpoint/checkpoint.h"

namespace tokendrop {

// Gives `base` with the PEFT LoRA adapter in `folder` added to each weight as
// it is read (Hu et al. 2021, equation 3).
//
// Refuses an adapter whose tensors do not fit, or whose base_model_name_or_path
// names another model than the one in `base_folder`.
absl::StatusOr<LazyCheckpoint> WithAdapter(LazyCheckpoint base,
                                           const std::string& base_folder,
                                           const std::string& folder);

}  // namespace tokendrop

#endif  // TOKENDROP_MODEL_HUGGINGFACE_ADAPTER_H_
