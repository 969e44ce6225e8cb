#include "absl/strings/str_split.h"
#include "base/unicode.h"
#include "formats/documents/formats.h"

namespace tokendrop {

absl::Status FindTextSlots(ParsedDocument& document,
                           const DocumentOptions& options) {
  document.markup = options.markup;
  for (const std::string_view line : absl::StrSplit(
           std::string_view(document.text), absl::ByAnyChar("\r\n"))) {
    if (!IsBlank(line))
      TD_RETURN_IF_ERROR(
          AddString(document, line, std::string(line), std::identity()));
  }
  return absl::OkStatus();
}

}  // namespace tokendrop
