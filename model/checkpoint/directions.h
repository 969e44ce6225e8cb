#ifndef TOKENDROP_MODEL_CHECKPOINT_DIRECTIONS_H_
#define TOKENDROP_MODEL_CHECKPOINT_DIRECTIONS_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "api/model_languages.h"
#include "model/checkpoint/checkpoint.h"

// The directions that a checkpoint can be asked for.
namespace tokendrop {

// `info` with a prompt for each of them, and with no other. An OPUS-MT model
// stores none, and gets one for each of its tags. If those are of several
// languages, it has no target of its own.
CheckpointInfo WithEveryPrompt(CheckpointInfo info);

ModelLanguages LanguagesOf(const CheckpointInfo& info);

// Drops the prompts of other directions. Refuses one that the model lacks.
absl::Status KeepOnlyDirection(const Direction& direction,
                               CheckpointInfo& info);

// The one prompt to put before `sources` in training. There is none if the
// model needs none, or if each source starts with a tag of its own.
absl::StatusOr<std::vector<Prompt>> PromptToTrain(
    const CheckpointInfo& info, const Direction& direction,
    absl::Span<const std::string> sources);

}  // namespace tokendrop

#endif  // TOKENDROP_MODEL_CHECKPOINT_DIRECTIONS_H_
