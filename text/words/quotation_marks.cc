#include "text/words/quotation_marks.h"

#include <re2/re2.h>
#include <unicode/ulocdata.h>
#include <unicode/unistr.h>

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "base/unicode.h"
#include "text/tokens.h"

namespace tokendrop {
namespace {

std::string Delimiter(ULocaleData* data, ULocaleDataDelimiterType type) {
  std::array<UChar, 4> mark{};
  UErrorCode error = U_ZERO_ERROR;
  const int32_t size =
      ulocdata_getDelimiter(data, type, mark.data(), mark.size(), &error);
  std::string text;
  if (U_SUCCESS(error))
    icu::UnicodeString(mark.data(), size).toUTF8String(text);
  return text;
}

struct Quote {
  std::string_view mark;  // Into the sentence.
  bool opens = false;
  bool is_single = false;
};

// A mark in its sentence.
struct MarkInText {
  std::string_view before;
  char32_t c = 0;
  std::string_view after;

  std::string_view mark() const { return {before.end(), after.begin()}; }

  bool FollowsGap() const {
    return before.empty() || IsBlank(LastCharacter(before)) ||
           IsAmong(LastCharacter(before), U"([:/-–—„«");
  }
  bool PrecedesGap() const {
    return after.empty() || IsBlank(FirstCharacter(after)) ||
           IsPunctuation(FirstCharacter(after));
  }

  bool MayBeInches() const {
    const char32_t last = LastCharacter(before);
    return c == '"' &&
           ((last >= '0' && last <= '9') || IsAmong(last, U"¼½¾⅛⅜⅝⅞"));
  }

  // As in "get 'em" or "the '90s".
  bool StartsShortForm() const {
    static const RE2 kShortForm(
        R"((?i)(?:em|cause|cos|till?|bout|tis|ne|nen|\d0(?:s|er))\b)");
    std::string_view rest = after;
    return RE2::Consume(&rest, kShortForm);
  }

  // Languages use one shape for either end, so the spaces count first.
  bool Opens(bool is_in_quotation) const {
    if (FollowsGap() != PrecedesGap()) return FollowsGap();
    if (IsAmong(c, U"„«»”")) return IsAmong(c, U"„«");
    return !is_in_quotation && (before.empty() || !after.empty());
  }
};

// In order. A single mark counts only if its pair is whole.
std::vector<Quote> FindQuotes(std::string_view sentence, bool with_singles) {
  std::vector<Quote> quotes;
  std::string_view open_single;
  int depth = 0;
  bool last_may_be_inches = false;  // The last of `quotes`.
  for (std::string_view rest = sentence; !rest.empty();) {
    MarkInText found{.before = {sentence.begin(), rest.begin()}};
    found.c = TakeCharacter(rest);
    found.after = rest;
    if (IsAmong(found.c, U"\"“”„«»")) {
      if (found.MayBeInches() && depth == 0) continue;
      const bool opens = !found.MayBeInches() && found.Opens(depth > 0);
      // As in `"the 27" screen"`, where only this mark ends the quotation.
      if (std::exchange(last_may_be_inches, found.MayBeInches()) && !opens &&
          depth == 0)
        quotes.pop_back();
      depth = std::max(depth + (opens ? 1 : -1), 0);
      quotes.push_back({found.mark(), opens});
      open_single = {};
    } else if (!with_singles || !IsAmong(found.c, U"'‘’")) {
      continue;
    } else if (found.c != U'’' && !found.PrecedesGap() &&
               (found.FollowsGap() || found.before.ends_with('"'))) {
      if (!found.StartsShortForm()) open_single = found.mark();
    } else if (!open_single.empty() && found.PrecedesGap() &&
               !found.before.ends_with("'n")) {  // As in "rock 'n' roll".
      quotes.push_back({std::exchange(open_single, {}), true, true});
      quotes.push_back({found.mark(), false, true});
      last_may_be_inches = false;
    }
  }
  return quotes;
}

// The lists of programs are model-written.
bool HasCode(std::string_view sentence) {
  static const RE2 kCommand(
      R"((?:\$ )?(?:sudo |(?:apt|apt-get|brew|cargo|docker|git|kubectl|npm|)"
      R"(pip3?|yarn) (?:add|build|checkout|clone|commit|compose|get|install|)"
      R"(merge|pull|push|rebase|remove|run|update|upgrade)\b))");
  static const RE2 kQuotedCode(
      // Assignments, calls, lists and flags.
      R"re([=\\]\s*["']|(?:\w\(|[\[{]\s*)["']|["']\s*[=\]}]|""|)re"
      R"re((?:^|\s)--?[[:alpha:]][\w-]*\s+["']|)re"
      // JSON, CSV and SQL.
      R"re("[\w.-]+"\s*:\s*(?:"|\[|\{|-?\d+[,}]|(?:true|false|null)\b)|)re"
      R"re("[,;]"\w|\b(?:LIKE\s+|(?:IN|VALUES)\s*\()'|)re"
      // The shell, and programs that read other files.
      R"re(["']\s*(?:>>|&&|\|\s*[a-z])|#include\s*"|)re"
      R"re(\b(?:awk|cd|chmod|cp|curl|echo|grep|jq|ls|mkdir|mv|printf|rm|sed|)re"
      R"re(wget)\s+(?:-\S+\s+)*["']|\bimport\s+["'][a-z./@]+["'])re");
  std::string_view rest = sentence;
  return RE2::Consume(&rest, kCommand) ||
         (sentence.find_first_of("\"'") != std::string_view::npos &&
          RE2::PartialMatch(sentence, kQuotedCode));
}

// Whether a mark touches no word and has no partner, or gives the inches of
// what the model will read as a stand-in.
bool HasMarksAsSigns(std::string_view sentence) {
  static const RE2 kArrow(R"((?:^|[\s\pZ])[«»](?:$|[\s\pZ]))");
  static const RE2 kFrenchQuotation("«[^«»|]*»");
  static const RE2 kLoneMark(R"re((?:^|[\s(])"(?:$|[\s).,]))re");
  static const RE2 kInches(R"re(^[^"“]*(?:[}\p{No}]|%[\d$.]*[dfis])")re");
  if (RE2::PartialMatch(sentence, kInches)) return true;
  if (RE2::PartialMatch(sentence, kArrow))
    return !RE2::PartialMatch(sentence, kFrenchQuotation);
  return std::ranges::count(sentence, '"') % 2 == 1 &&
         RE2::PartialMatch(sentence, kLoneMark);
}

}  // namespace

QuotationMarks QuotationMarks::Of(const std::string& code) {
  UErrorCode error = U_ZERO_ERROR;
  const icu::LocalULocaleDataPointer data(ulocdata_open(code.c_str(), &error));
  // ICU would answer with the marks of this machine's language.
  if (code.empty() || U_FAILURE(error) || error == U_USING_DEFAULT_WARNING)
    return {};
  const auto mark = [&](auto type) { return Delimiter(data.getAlias(), type); };
  return {
      .outer = {mark(ULOCDATA_QUOTATION_START), mark(ULOCDATA_QUOTATION_END)},
      .inner = {mark(ULOCDATA_ALT_QUOTATION_START),
                mark(ULOCDATA_ALT_QUOTATION_END)},
      .has_spaces =
          code == "fr" || (code.starts_with("fr-") && code != "fr-CH")};
}

std::string Requote(std::string_view sentence, const QuotationMarks& marks) {
  if (marks.outer.open.empty()) return std::string(sentence);
  const bool has_inner = !marks.inner.open.empty();
  const std::vector<Quote> quotes = FindQuotes(sentence, has_inner);
  const auto first = std::ranges::find(quotes, false, &Quote::is_single);
  int depth = first != quotes.end() && !first->opens ? 1 : 0;
  const std::string_view space = marks.has_spaces ? "\u00a0" : "";
  std::string result;
  for (const auto& [mark, opens, is_single] : quotes) {
    result += sentence.substr(0, OffsetOf(mark, sentence));
    sentence = {mark.end(), sentence.end()};
    if (!opens) depth = std::max(depth - 1, 0);
    const auto& pair = has_inner && depth > 0 ? marks.inner : marks.outer;
    if (opens) ++depth;
    const bool has_space =
        IsBlank(opens ? FirstCharacter(sentence) : LastCharacter(result));
    if (mark == (opens ? pair.open : pair.close) &&
        (has_space || !marks.has_spaces)) {
      result += mark;
    } else if (opens) {
      absl::StrAppend(&result, pair.open, space);
      sentence = absl::StripLeadingAsciiWhitespace(sentence);
    } else {
      absl::StripTrailingAsciiWhitespace(&result);
      absl::StrAppend(&result, space, pair.close);
    }
  }
  return result.append(sentence);
}

Quoting QuotingOf(std::string_view sentence) {
  if (HasCode(sentence)) return Quoting::kCode;
  return HasMarksAsSigns(sentence) ? Quoting::kSigns : Quoting::kProse;
}

}  // namespace tokendrop
