#include "model/vocabulary/prompt.h"

#include <algorithm>

#include "core/json_fields.h"

namespace tokendrop {

void WritePrompts(const std::vector<Prompt>& prompts, Json& object) {
  for (const Prompt& prompt : prompts) {
    object["prompts"].push_back({{"source_language", prompt.direction.source},
                                 {"target_language", prompt.direction.target},
                                 {"prefix", prompt.prefix}});
  }
}

absl::StatusOr<std::vector<Prompt>> ReadPrompts(const Json& object) {
  std::vector<Prompt> prompts;
  for (const Json& entry : object.value("prompts", Json::array())) {
    Prompt& prompt = prompts.emplace_back();
    JsonFields fields(entry);
    fields.Read("source_language", prompt.direction.source);
    fields.Read("target_language", prompt.direction.target);
    fields.Read("prefix", prompt.prefix);
    TD_RETURN_IF_ERROR(About("prompts", fields.status()));
  }
  return prompts;
}

absl::StatusOr<Prompt> ChoosePrompt(const std::vector<Prompt>& prompts,
                                    const Direction& wanted,
                                    const Direction& usual) {
  std::vector<Direction> offered(prompts.size());
  std::ranges::transform(prompts, offered.begin(), &Prompt::direction);
  TD_ASSIGN_OR_RETURN(const size_t chosen,
                      ChooseDirection(offered, wanted, usual));
  return prompts[chosen];
}

}  // namespace tokendrop
