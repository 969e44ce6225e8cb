// The lines and the access key of a program's label.

#include <algorithm>

#include "absl/strings/ascii.h"
#include "base/unicode.h"
#include "text/message/syntaxes.h"
#include "text/spans.h"
#include "text/tokens.h"

namespace tokendrop {
namespace {

// Where `text` has its only `sign` that is not doubled, or npos.
size_t OnlySingle(std::string_view text, char sign) {
  size_t found = std::string_view::npos;
  for (size_t at = text.find(sign); at != std::string_view::npos;
       at = text.find(sign, at + 1)) {
    if (at + 1 < text.size() && text[at + 1] == sign) {
      ++at;
    } else if (std::exchange(found, at) != std::string_view::npos) {
      return std::string_view::npos;
    }
  }
  return found;
}

// Not in "R&D", "&amp;", "{user_name}" or "my_file.txt". Whether "win_dow" is a
// word or a name, only a vocabulary can tell.
bool MarksALetter(std::string_view text, size_t at) {
  const std::string_view before = WordAtEnd(text.substr(0, at));
  const std::string_view after = WordAtStart(text.substr(at + 1));
  if (!IsLetter(FirstCharacter(after)) ||
      (!before.empty() && !IsLower(FirstCharacter(after))))
    return false;
  return std::ranges::none_of(FindAllSpans(text), [&](const Span& span) {
    const bool is_the_word =
        span.kind == Span::kStress ||
        (span.kind == Span::kName && text[at] == '_' &&
         span.end - span.begin == before.size() + 1 + after.size());
    return span.begin <= at && at < span.end && !is_the_word;
  });
}

}  // namespace

absl::Status ScanLines(Scan& scan) {
  for (size_t at = scan.text.find('\n');
       at != std::string_view::npos && !scan.is_full;
       at = scan.text.find('\n', at + 1)) {
    const bool has_return = at > 0 && scan.text[at - 1] == '\r';
    scan.Add({has_return ? at - 1 : at, at + 1, Part::kLineBreak});
  }
  return absl::OkStatus();
}

absl::Status ScanAccessKey(Scan& scan) {
  constexpr size_t kLongestLabel = 100;
  const std::string_view text = scan.text;
  if (text.size() > kLongestLabel) return absl::OkStatus();
  for (const char sign : {'&', '_'}) {
    const size_t key = OnlySingle(text, sign);
    if (key == std::string_view::npos || !MarksALetter(text, key)) continue;
    const std::string doubled(2, sign);
    scan.layer->entities[sign] = doubled;
    for (size_t at = text.find(sign); at != std::string_view::npos;
         at = text.find(sign, at + (at == key ? 1 : 2))) {
      scan.Add(at == key ? Lexeme{at, at + 1, Part::kAccessKey}
                         : Lexeme{at, at + 2, Part::kText, doubled.substr(1)});
    }
    break;
  }
  return absl::OkStatus();
}

}  // namespace tokendrop
