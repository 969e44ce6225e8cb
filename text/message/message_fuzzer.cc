// Sends a text through every parser and writer. It must be refused, or come
// back byte for byte. With new text in the place of its own, XML must still be
// well formed.

#include <algorithm>

#include "absl/log/absl_check.h"
#include "base/unicode.h"
#include "text/message/by_markup.h"
#include "text/message/outline.h"
#include "text/message/portable.h"

namespace tokendrop {
namespace {

std::vector<Pieces> Translations(const OutlinedMessage& message,
                                 std::string_view new_text) {
  std::vector<Pieces> all;
  for (const Outline& outline : message.outlines()) {
    const std::string_view text = outline.text();
    const std::optional<Pieces> crossed =
        ReadPortable(WritePortable(outline, text), outline, text);
    ABSL_CHECK(crossed.has_value());
    Pieces& pieces = all.emplace_back();
    if (new_text.empty()) pieces.Copy(0, text.size());
    size_t at = 0;
    for (const Code& code : outline.codes) {
      ABSL_CHECK(at <= code.begin && code.begin < code.end);
      if (!new_text.empty()) {
        if (at < code.begin) pieces.Write(new_text);
        pieces.Copy(code.begin, code.end);
      }
      at = code.end;
    }
    ABSL_CHECK_LE(at, text.size());
  }
  return all;
}

void CheckRoundTrip(std::string_view text, Markup markup,
                    const std::vector<Syntax>& syntaxes) {
  const ParseOptions options{.syntaxes = syntaxes, .target_language = "ar"};
  const absl::StatusOr<Message> parsed = ParseMarkup(text, markup, options);
  if (!parsed.ok()) return;
  ABSL_CHECK_EQ(WriteMarkup(*parsed, markup), text);
  const auto outlined = OutlinedMessage::Create(*parsed, Protection(), {});
  if (!outlined.ok()) return;
  const OutlinedMessage& message = **outlined;
  ABSL_CHECK_EQ(WriteMarkup(message.With(Translations(message, "")), markup),
                text);
  const std::string written = WriteMarkup(
      message.With(Translations(message, " l'{a} <b> & 5% # ]]> \" ")), markup);
  ABSL_CHECK(IsUtf8(written));
  // A language tag such as ">>ron<<" may stand only at the start.
  if (markup == Markup::kXml && text.find(">>") == std::string_view::npos)
    ABSL_CHECK_OK(ParseMarkup(written, markup).status());
}

}  // namespace
}  // namespace tokendrop

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using tokendrop::CheckRoundTrip;
  using tokendrop::Markup;
  using enum tokendrop::Syntax;
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  if (!tokendrop::IsUtf8(text)) return 0;
  for (size_t i = 0; i < tokendrop::kMarkupNames.names.size(); ++i)
    CheckRoundTrip(text, static_cast<Markup>(i), {});
  CheckRoundTrip(text, Markup::kNone, {kBraces, kLines, kAccessKeys});
  CheckRoundTrip(text, Markup::kNone, {kPrintfInOrder, kHtml, kLines});
  CheckRoundTrip(text, Markup::kNone,
                 {kXliff, kMaybeIcu, kMaybeHtml, kFlowing});
  return 0;
}
