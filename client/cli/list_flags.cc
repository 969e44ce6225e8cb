#include "client/cli/list_flags.h"

#include <utility>

#include "flags/read_flags.h"
#include "formats/word_pairs.h"

namespace tokendrop {

void ListFlags::AddTo(CLI::App& app) {
  RefuseEmpty(
      AddFileFlag(app, "--misspellings", misspellings, kMisspellingsHelp))
      ->group("Noise");
  RefuseEmpty(AddFileFlag(app, "--informal", informal, kInformalHelp))
      ->group("Noise");
}

absl::Status ListFlags::ReadInto(EvalOptions& options,
                                 const std::string& encoding) const {
  TD_ASSIGN_OR_RETURN(auto wrong, ReadSpellings(misspellings, encoding));
  TD_ASSIGN_OR_RETURN(auto chat, ReadSpellings(informal, encoding));
  TD_RETURN_IF_ERROR(About(misspellings, CheckSpellings(wrong)));
  TD_RETURN_IF_ERROR(About(informal, CheckSpellings(chat)));
  options.SetLists(std::move(wrong), std::move(chat));
  return absl::OkStatus();
}

}  // namespace tokendrop
