#include "text/handling/prose.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "base/unicode.h"
#include "text/message/by_markup.h"

namespace tokendrop {
namespace {

constexpr size_t kMostProseBytes = 8192;

std::string_view StartOfProse(std::string_view text) {
  return text.substr(
      0, StartOfCharacter(text, std::min(text.size(), kMostProseBytes)));
}

}  // namespace

std::string ProseOf(const Outline& outline) {
  std::string prose = outline.text();
  for (const Code& code : outline.codes)
    std::fill_n(&prose[code.begin], code.end - code.begin, ' ');
  return prose;
}

std::string ProseOf(Message message, const CallContext& call) {
  const auto outlined = OutlinedMessage::Create(std::move(message), {}, call);
  std::string prose;
  if (!outlined.ok()) return prose;
  for (const Outline& outline : (*outlined)->outlines()) {
    if (prose.size() >= kMostProseBytes) break;
    std::string own = ProseOf(outline);
    absl::RemoveExtraAsciiWhitespace(&own);
    absl::StrAppend(&prose, StartOfProse(own), " ");
  }
  return prose;
}

std::string ProseOf(std::string_view text, Markup markup,
                    const CallContext& call) {
  absl::StatusOr<Message> message = ParseMarkup(
      markup == Markup::kNone ? StartOfProse(text) : text, markup, {});
  return message.ok() ? ProseOf(*std::move(message), call) : "";
}

}  // namespace tokendrop
