// ICU's MessageFormat, as its own parser reads it.

#include <re2/re2.h>
#include <unicode/messagepattern.h>
#include <unicode/parseerr.h>
#include <unicode/utf16.h>

#include <algorithm>

#include "absl/strings/match.h"
#include "base/status.h"
#include "base/unicode.h"
#include "text/message/syntaxes.h"
#include "text/spans.h"
#include "text/tokens.h"

namespace tokendrop {
namespace {

// ICU's parser calls itself for each level, with no limit that a stack bears.
constexpr ptrdiff_t kMostBraces = 1000;
constexpr int kMostLevels = 16;

class IcuScanner {
 public:
  IcuScanner(Scan& scan, const icu::MessagePattern& pattern)
      : scan_(&scan), pattern_(&pattern) {
    for (std::string_view rest = scan.text; !rest.empty();) {
      const auto at = static_cast<uint32_t>(OffsetOf(rest, scan.text));
      const char32_t c = TakeCharacter(rest);
      offsets_.insert(offsets_.end(), U16_LENGTH(c), at);
    }
    offsets_.push_back(scan.text.size());
  }

  // Reads the message whose first part is `start`.
  absl::Status ReadMessage(int start, std::vector<Lexeme>& list) {
    if (pattern_->getPart(start).getValue() > kMostLevels)
      return Invalid("its choices nest deeper than the limit of ", kMostLevels);
    size_t at = End(start);
    for (int i = start + 1; i < pattern_->getLimitPartIndex(start); ++i) {
      if (Begin(i) < at) continue;
      Lexeme lexeme;
      if (pattern_->getPartType(i) == UMSGPAT_PART_TYPE_SKIP_SYNTAX) {
        lexeme = Quoted(Begin(i), at);
      } else if (pattern_->getPartType(i) == UMSGPAT_PART_TYPE_REPLACE_NUMBER) {
        lexeme = {Begin(i), End(i), Part::kNumber};
      } else if (pattern_->getPartType(i) == UMSGPAT_PART_TYPE_ARG_START) {
        TD_ASSIGN_OR_RETURN(lexeme, ReadArgument(i));
        i = pattern_->getLimitPartIndex(i);
      } else {
        continue;
      }
      at = lexeme.end;
      scan_->Add(std::move(lexeme), list);
    }
    return absl::OkStatus();
  }

 private:
  size_t Begin(int part) const {
    return offsets_[pattern_->getPart(part).getIndex()];
  }
  size_t End(int part) const {
    return offsets_[pattern_->getPart(part).getLimit()];
  }
  std::string_view TextOf(int part) const {
    return scan_->text.substr(Begin(part), End(part) - Begin(part));
  }

  // ICU skips the second of two apostrophes, and the first of a quotation.
  Lexeme Quoted(size_t skipped, size_t earliest) const {
    const std::string_view text = scan_->text;
    if (skipped > earliest && text[skipped - 1] == '\'')
      return {skipped - 1, skipped + 1, Part::kText, "'"};
    Lexeme quoted{skipped, skipped + 1, Part::kText};
    while (quoted.end < text.size()) {
      const char c = text[quoted.end++];
      if (c == '\'' && !text.substr(quoted.end).starts_with('\'')) break;
      if (c == '\'') ++quoted.end;
      quoted.text += c;
    }
    return quoted;
  }

  absl::StatusOr<Lexeme> ReadArgument(int start) {
    const int limit = pattern_->getLimitPartIndex(start);
    const UMessagePatternArgType type = pattern_->getPart(start).getArgType();
    Lexeme code{Begin(start), End(limit), Part::kWord};
    if (type == UMSGPAT_ARG_TYPE_NONE || type == UMSGPAT_ARG_TYPE_SIMPLE) {
      if (type == UMSGPAT_ARG_TYPE_NONE ? NamesANumber(TextOf(start + 1))
                                        : TextOf(start + 2) == "number")
        code.kind = Part::kNumber;
      return code;
    }
    code.text = absl::StrCat("{", TextOf(start + 1), "}");
    size_t lead = 0;
    for (int i = start + 2; i < limit; ++i) {
      if (lead == 0 &&
          pattern_->getPartType(i) == UMSGPAT_PART_TYPE_ARG_SELECTOR)
        lead = scan_->text.find_last_not_of(" \t\r\n", Begin(i) - 1) + 1;
      if (pattern_->getPartType(i) != UMSGPAT_PART_TYPE_MSG_START) continue;
      const int last = pattern_->getLimitPartIndex(i);
      Lexeme::Inner& inner = code.inner.emplace_back(
          UMSGPAT_ARG_TYPE_HAS_PLURAL_STYLE(type) ? Branch::kPlural
                                                  : Branch::kSelect,
          lead, End(i), Begin(last));
      TD_RETURN_IF_ERROR(ReadMessage(i, inner.lexemes));
      lead = End(last);
      i = last;
    }
    return code;
  }

  Scan* scan_;
  const icu::MessagePattern* pattern_;
  std::vector<uint32_t> offsets_;  // In bytes, for each offset in UTF-16.
};

}  // namespace

absl::Status ScanIcu(Scan& scan) {
  if (scan.text.find_first_of("{'") == std::string_view::npos)
    return absl::OkStatus();
  if (std::ranges::count(scan.text, '{') > kMostBraces)
    return Invalid("it has more braces than the limit of ", kMostBraces);
  // ICU keeps a part for each of these, so they are counted first.
  scan.is_full = std::cmp_greater(
      std::ranges::count(scan.text, '\'') + std::ranges::count(scan.text, '#'),
      scan.room);
  if (scan.is_full) return absl::OkStatus();
  UErrorCode error = U_ZERO_ERROR;
  UParseError where{};
  const icu::MessagePattern pattern(icu::UnicodeString::fromUTF8(scan.text),
                                    &where, error);
  if (U_SUCCESS(error))
    return IcuScanner(scan, pattern).ReadMessage(0, scan.lexemes);
  if (error == U_DEFAULT_KEYWORD_MISSING)
    return Invalid("malformed ICU message: a choice lacks the branch 'other'");
  if (error == U_UNMATCHED_BRACES)
    return Invalid("malformed ICU message: a brace is never closed");
  std::string near;
  icu::UnicodeString(where.postContext).toUTF8String(near);
  return Invalid("malformed ICU message at '", Printable(near),
                 "'; write a brace that is only a sign as '{'");
}

bool LooksLikeIcu(std::string_view text) {
  static const RE2 kChoice(
      R"(\{\s*\w+\s*,\s*(?:plural|select|selectordinal)\s*,)");
  return absl::StrContains(text, '{') && RE2::PartialMatch(text, kChoice);
}

// An apostrophe is doubled only where it could start or end a quotation, as
// some libraries show both.
std::string EscapeIcu(std::string_view text, const Surroundings& around) {
  const std::string_view syntax = around.in_plural ? "{}#" : "{}";
  std::string result;
  bool in_quotation = false;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c != '\'' && absl::StrContains(syntax, c) != in_quotation) {
      result += '\'';
      in_quotation = !in_quotation;
    }
    result += c;
    if (c != '\'') continue;
    const bool joins_next = i + 1 == text.size()
                                ? !around.is_last
                                : absl::StrContains("{}#|<'", text[i + 1]);
    const bool joins_last = i == 0 ? !around.is_first : text[i - 1] == '\'';
    if (in_quotation || joins_next || joins_last) result += c;
  }
  return in_quotation ? result + '\'' : result;
}

}  // namespace tokendrop
