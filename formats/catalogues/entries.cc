#include "formats/catalogues/entries.h"

#include <re2/re2.h>

#include <algorithm>
#include <set>
#include <utility>
#include <vector>

#include "absl/strings/str_join.h"
#include "base/status.h"
#include "base/unicode.h"
#include "text/tokens.h"

namespace tokendrop {
namespace {

// In the syntax of any catalogue. It only has to tell two forms apart.
std::vector<std::string_view> PlaceholdersIn(std::string_view text) {
  static const RE2 kPlaceholder(
      R"((%%|%(?:\(\w+\)|\d+\$)?[-+#',.\d]*[hlqjzL]*[a-zA-Z@]|%\d+|)"
      R"(\{\{[^{}]*\}\}|[%$]?\{[^{}"]*\}))");
  std::vector<std::string_view> found;
  for (std::string_view one; RE2::FindAndConsume(&text, kPlaceholder, &one);) {
    if (one != "%%") found.push_back(one);
  }
  return found;
}

// An English `singular` with the count in the place of "one" or "a", if it then
// has the same placeholders as the plural.
std::optional<std::string> WithCount(
    std::string_view singular, const std::vector<std::string_view>& wanted) {
  static const RE2 kOne(R"((?i)(?:^"?|[\s>(])(one|1)[\s<])");
  static const RE2 kArticle(R"((?i)(?:^"?|[\s>(])(an?)[\s<])");
  const RE2& pattern = RE2::PartialMatch(singular, kOne) ? kOne : kArticle;
  std::string_view rest = singular;
  std::string_view word;
  if (!RE2::FindAndConsume(&rest, pattern, &word) ||
      RE2::PartialMatch(rest, pattern))
    return std::nullopt;
  const size_t at = OffsetOf(word, singular);
  const size_t before = PlaceholdersIn(singular.substr(0, at)).size();
  if (before >= wanted.size()) return std::nullopt;
  std::string text(singular);
  text.replace(at, word.size(), wanted[before]);
  if (PlaceholdersIn(text) != wanted) return std::nullopt;
  return text;
}

std::string_view Shortened(std::string_view text, size_t most) {
  return text.substr(0, StartOfCharacter(text, std::min(text.size(), most)));
}

}  // namespace

absl::Status TooManyEntries() {
  return Invalid("it has more than the limit of ", kMaxEntries,
                 " entries; split it");
}

absl::StatusOr<size_t> AddEntryPiece(ParsedDocument& document,
                                     absl::StatusOr<Message> message,
                                     std::string_view typed, EntryText about) {
  ParsedDocument::Piece piece{.line = about.line,
                              .entry = std::move(about.name)};
  if (message.ok()) {
    piece.message = *std::move(message);
    piece.message.count = about.count;
  } else {
    piece.message.parts = {
        {.kind = Part::kMark, .spelling = std::string(typed)}};
    piece.remarks = {
        absl::StrCat("it stays untranslated: ", message.status().message())};
  }
  return document.AddPiece(std::move(piece));
}

std::string WarningKinds(Pieces pieces) {
  std::set<std::string> kinds;
  for (const ParsedDocument::Piece& piece : pieces) {
    for (const Warning& warning : piece.warnings)
      kinds.emplace(kFaultNames.Name(warning.kind));
    if (!piece.remarks.empty())
      kinds.emplace(kFaultNames.Name(Fault::kStructure));
    if (piece.was_cut) kinds.emplace("cut");
  }
  return absl::StrJoin(kinds, ", ");
}

std::string InnerName(std::string_view outer, std::string_view between,
                      std::string_view inner) {
  return absl::StrCat(Shortened(outer, 120), outer.empty() ? "" : between,
                      Shortened(inner, 120));
}

CountedSource SourceFor(const PluralForm& form, std::string_view singular,
                        std::string_view plural) {
  if (form.example != 1) return {std::string(plural), form.example};
  const std::vector<std::string_view> wanted = PlaceholdersIn(plural);
  if (PlaceholdersIn(singular).size() >= wanted.size())
    return {std::string(singular), 1};
  if (!form.other_example) return {std::string(singular)};
  if (std::optional<std::string> text = WithCount(singular, wanted))
    return {*std::move(text), 1};
  return {std::string(plural), form.other_example};
}

}  // namespace tokendrop
