#include "client/cli/list_flags.h"

#include <utility>
#include <vector>

#include "core/input/word_pairs.h"

namespace tokendrop {
namespace {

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

}  // namespace

void ListFlags::AddTo(CLI::App& app) {
  RefuseEmpty(AddFileFlag(app, "--misspellings", misspellings,
                          "For misspelling noise: wrong, a tab, right"))
      ->group("Noise");
  RefuseEmpty(AddFileFlag(app, "--informal", informal,
                          "More words for informal noise, in the same form"))
      ->group("Noise");
}

absl::Status ListFlags::ReadInto(EvalOptions& options,
                                 const std::string& encoding) const {
  TD_ASSIGN_OR_RETURN(auto wrong, ReadSpellings(misspellings, encoding));
  TD_ASSIGN_OR_RETURN(auto chat, ReadSpellings(informal, encoding));
  options.SetLists(std::move(wrong), std::move(chat));
  return absl::OkStatus();
}

}  // namespace tokendrop
