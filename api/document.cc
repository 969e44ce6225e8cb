#include "api/document.h"

#include "absl/strings/str_cat.h"
#include "base/unicode.h"

namespace tokendrop {

std::string Describe(const DocumentWarning& warning, std::string_view file) {
  std::string line(file);
  if (warning.line > 0) absl::StrAppend(&line, " line ", warning.line);
  if (!warning.entry.empty()) absl::StrAppend(&line, " (", warning.entry, ")");
  return Printable(absl::StrCat(line, ": ", warning.message));
}

}  // namespace tokendrop
