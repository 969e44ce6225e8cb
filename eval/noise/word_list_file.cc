#include "eval/noise/word_list_file.h"

#include <utility>

#include "core/input/word_pairs.h"
#include "core/status.h"

namespace tokendrop {

absl::StatusOr<std::vector<Spelling>> ReadSpellings(
    const std::string& path, const std::string& encoding) {
  std::vector<Spelling> spellings;
  if (path.empty()) return spellings;
  TD_ASSIGN_OR_RETURN(
      auto pairs,
      ReadWordPairs(path, encoding, "a wrong spelling and the right one",
                    kMaxSpellings));
  for (auto& [wrong, right] : pairs)
    spellings.push_back({std::move(wrong), std::move(right)});
  return spellings;
}

}  // namespace tokendrop
