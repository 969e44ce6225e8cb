#include <algorithm>

#include "client/documents/formats.h"
#include "core/language.h"
#include "core/status.h"
#include "core/unicode.h"

namespace tokendrop {

std::string LanguageLabel(const DocumentOptions& options, char separator) {
  std::string code = CommonCode(options.target_language);
  std::ranges::replace(code, '-', separator);
  return code;
}

absl::Status CheckLanguage(std::string_view label, char separator,
                           const DocumentOptions& options, Document& document) {
  const std::string target = LanguageLabel(options, separator);
  if (target.empty() || CommonCode(label).empty() ||
      MatchLanguage(label, {options.target_language}))
    return absl::OkStatus();
  if (document.kept > 0) {
    return Invalid("it holds translations into ", Printable(label),
                   ", and the new ones would be in ", target,
                   "; check --target-lang and the files' names");
  }
  document.Set(label, target);
  return absl::OkStatus();
}

}  // namespace tokendrop
