#ifndef TOKENDROP_MODEL_VOCABULARY_PROMPT_H_
#define TOKENDROP_MODEL_VOCABULARY_PROMPT_H_

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

#include "core/direction.h"

namespace tokendrop {

// How a model is told a direction: `prefix` goes in front of each sentence, as
// "translate English to German:" or "<2de>" does.
struct Prompt {
  Direction direction;
  std::string prefix;

  bool operator==(const Prompt&) const = default;
};

// As the key "prompts" of a stored object, which is left out if there are none.
void WritePrompts(const std::vector<Prompt>& prompts,
                  nlohmann::ordered_json& object);
absl::StatusOr<std::vector<Prompt>> ReadPrompts(
    const nlohmann::ordered_json& object);

// The prompt for `wanted`, by ChooseDirection. `prompts` must not be empty.
absl::StatusOr<Prompt> ChoosePrompt(const std::vector<Prompt>& prompts,
                                    const Direction& wanted,
                                    const Direction& usual = {});

}  // namespace tokendrop

#endif  // TOKENDROP_MODEL_VOCABULARY_PROMPT_H_
