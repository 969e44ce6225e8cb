#include <re2/re2.h>

#include <algorithm>

#include "client/documents/formats.h"
#include "core/language.h"
#include "core/status.h"
#include "core/unicode.h"

namespace tokendrop {

std::string LanguageLabel(const DocumentOptions& options, char separator) {
  // A locale such as "zh-Hans" or "no" stays as the user's project spells it.
  static const RE2 kLocale("[a-z]{2}([-_][A-Z][a-z]{3})?([-_][A-Z]{2})?");
  const std::string& name = options.target_language;
  std::string code = RE2::FullMatch(name, kLocale) ? name : CommonCode(name);
  std::ranges::replace(code, separator == '-' ? '_' : '-', separator);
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
