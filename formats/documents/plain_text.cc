#include "base/status.h"
#include "base/unicode.h"
#include "formats/documents/formats.h"
#include "text/lines.h"
#include "text/message/by_markup.h"

namespace tokendrop {

absl::Status FindTextSlots(ParsedDocument& document,
                           const DocumentOptions& options) {
  const auto write = [markup = options.markup](const Message& translation) {
    return WriteMarkup(translation, markup);
  };
  for (std::string_view rest = document.text; !rest.empty();) {
    const std::string_view line = TakeLine(rest);
    if (IsBlank(line)) continue;
    absl::StatusOr<Message> message = ParseMarkup(
        line, options.markup, {.target_language = options.target_language});
    if (!message.ok())
      return About(absl::StrCat("line ", document.LineOf(line)),
                   message.status());
    TD_RETURN_IF_ERROR(document.Add(line, *std::move(message), write));
  }
  return absl::OkStatus();
}

}  // namespace tokendrop
