#include "text/handling/prose.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "base/detect_language.h"
#include "base/language.h"
#include "base/unicode.h"
#include "text/message/by_markup.h"
#include "text/tokens.h"

namespace tokendrop {
namespace {

constexpr size_t kMostProseBytes = 8192;

std::string_view StartOfProse(std::string_view text) {
  return text.substr(
      0, StartOfCharacter(text, std::min(text.size(), kMostProseBytes)));
}

// A copy of the same length.
std::string WithSpacesForCodes(const Outline& outline) {
  std::string prose = outline.text();
  for (const Code& code : outline.codes)
    std::fill_n(&prose[code.begin], code.end - code.begin, ' ');
  return prose;
}

}  // namespace

std::string ProseOf(Message message, const CallContext& call) {
  const auto outlined = OutlinedMessage::Create(std::move(message), {}, call);
  std::string prose;
  if (!outlined.ok()) return prose;
  for (const Outline& outline : (*outlined)->outlines()) {
    if (prose.size() >= kMostProseBytes) break;
    std::string own = WithSpacesForCodes(outline);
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

ForeignParts::ForeignParts(const Outline& outline, std::string language)
    : language_(std::move(language)),
      prose_(language_.empty() ? "" : WithSpacesForCodes(outline)) {}

bool ForeignParts::Has(size_t begin, size_t end) {
  if (language_.empty()) return false;
  const std::string_view prose = prose_;
  if (begin >= end_of_line_) {
    // A very long line is taken in parts.
    constexpr size_t kReach = 2048;
    const std::string_view ahead =
        prose.substr(end, StartOfCharacter(prose, end + kReach) - end);
    end_of_line_ = end + std::min(ahead.find('\n'), ahead.size());
    language_of_line_ = OtherLanguageOfText(
        prose.substr(begin, end_of_line_ - begin), language_);
    if (end == end_of_line_) return !language_of_line_.empty();
  }
  const std::string_view part = prose.substr(begin, end - begin);
  if (language_of_line_.empty())
    return !OtherLanguageOfText(part, language_).empty();
  return HasLetter(part) &&
         PrimaryLanguage(DetectLanguage(part, "").code) != language_;
}

}  // namespace tokendrop
