// printf in its dialects, and Python's braces.

#include <re2/re2.h>

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "text/message/syntaxes.h"
#include "text/spans.h"

namespace tokendrop {
namespace {

// The end of the field that starts at `at`, or npos. A field may hold one level
// of others, as in "{price:{width}}".
size_t EndOfField(std::string_view text, size_t at) {
  for (int depth = 0; at < text.size() && depth <= 2;
       at = text.find_first_of("{}", at + 1)) {
    depth += text[at] == '{' ? 1 : -1;
    if (depth == 0) return at + 1;
  }
  return std::string_view::npos;
}

}  // namespace

absl::Status ScanPrintf(Scan& scan) {
  // Of C, Python and Java; then of Apple's plurals, and of Ruby.
  static const RE2 kConversion(
      R"(%(\d+\$|\([^()%]*\))?[-+ #0',]{0,6}(?:\*(?:\d+\$)?|\d+)?)"
      R"((?:\.(?:\*(?:\d+\$)?|\d*))?(?:hh?|ll?|[Lqjzt])?(<PRI\w+>|[a-zA-Z]|@))");
  static const RE2 kNamed(
      R"(%(?:\d+\$)?#@\w+@|%\{\w+\}|%<[a-z_]\w*>[-+ #\d.]*[a-zA-Z])");
  const std::string_view text = scan.text;
  bool can_number = scan.layer->syntax == Syntax::kPrintf;
  for (size_t at = text.find('%');
       at != std::string_view::npos && !scan.is_full; at = text.find('%', at)) {
    std::string_view rest = text.substr(at);
    std::string_view name;
    std::string_view type;
    Lexeme code{.begin = at, .kind = Part::kWord};
    if (rest.starts_with("%%")) {
      code = {.begin = at, .kind = Part::kText, .text = "%"};
      rest.remove_prefix(2);
    } else if (RE2::Consume(&rest, kNamed)) {
      can_number = false;
    } else if (!RE2::Consume(&rest, kConversion, &name, &type)) {
      ++at;
      continue;
    } else if (type == "n") {
      code.kind = Part::kLineBreak;
    } else if (type != "m") {  // Which takes no argument.
      can_number = can_number && name.empty();
      if (name.empty()) code.order = Part::kNumberedIfMoved;
      if (absl::StrContains("diufFgG<", type[0]) || NamesANumber(name))
        code.kind = Part::kNumber;
    }
    at = code.end = text.size() - rest.size();
    scan.Add(std::move(code));
  }
  for (Lexeme& code : scan.lexemes) {
    if (!can_number && code.order != Part::kFree) code.order = Part::kFixed;
  }
  return absl::OkStatus();
}

// A star takes an argument of its own, before the value.
std::string Numbered(std::string_view conversion, int& next) {
  std::string rest;
  for (const char c : conversion.substr(1)) {
    rest += c;
    if (c == '*') absl::StrAppend(&rest, next++, "$");
  }
  return absl::StrCat("%", next++, "$", rest);
}

absl::Status ScanBraces(Scan& scan) {
  static const RE2 kNumeric(R"(\{[^:]*:.*[dfFgn%,]\})");
  const std::string_view text = scan.text;
  for (size_t at = text.find_first_of("{}");
       at != std::string_view::npos && !scan.is_full;
       at = text.find_first_of("{}", at)) {
    if (at + 1 < text.size() && text[at + 1] == text[at]) {
      scan.Add({at, at + 2, Part::kText, std::string(1, text[at])});
      at += 2;
      continue;
    }
    const size_t end =
        text[at] == '{' ? EndOfField(text, at) : std::string_view::npos;
    if (end == std::string_view::npos) {
      ++at;
      continue;
    }
    const std::string_view field = text.substr(at, end - at);
    const bool is_unnamed =
        absl::StrContains("}:!.[", field[1]) || absl::StrContains(field, "{}");
    scan.Add({.begin = at,
              .end = end,
              .kind = RE2::FullMatch(field, kNumeric) || NamesANumber(field)
                          ? Part::kNumber
                          : Part::kWord,
              .order = is_unnamed ? Part::kFixed : Part::kFree});
    at = end;
  }
  return absl::OkStatus();
}

}  // namespace tokendrop
