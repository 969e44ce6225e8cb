#ifndef TOKENDROP_EVAL_NOISE_WORD_LIST_FILE_H_
#define TOKENDROP_EVAL_NOISE_WORD_LIST_FILE_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "eval/noise/word_list.h"

namespace tokendrop {

inline constexpr const char* kMisspellingsHelp =
    "For misspelling noise: wrong, a tab, right";
inline constexpr const char* kInformalHelp =
    "More words for informal noise, in the same form";

// An empty `path` gives none.
absl::StatusOr<std::vector<Spelling>> ReadSpellings(
    const std::string& path, const std::string& encoding);

}  // namespace tokendrop

#endif  // TOKENDROP_EVAL_NOISE_WORD_LIST_FILE_H_
