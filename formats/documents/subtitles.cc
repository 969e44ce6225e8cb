#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/unicode.h"
#include "formats/documents/formats.h"
#include "text/markup.h"
#include "text/tokens.h"

namespace tokendrop {
namespace {

enum class CueFormat : uint8_t { kSrt, kVtt };

using Replacements = std::vector<std::pair<std::string, std::string>>;

// A cue as XML, with each of its tags and entities under a name of ours. Tags
// need no partners in subtitles, and an ampersand needs no escape.
std::string ToXml(std::string_view cue, CueFormat format, Replacements& back) {
  static const RE2 kCode(
      R"(<(/?)([A-Za-z]\w*|\d[\d:.]*)[^<>\n]*>|\{\\[^{}\n]*\}|&#?\w+;)");
  std::vector<std::string> parts;
  std::vector<std::pair<std::string_view, size_t>>
      open;  // Names, and their places in `back`.
  std::vector<size_t> part_of;
  std::array<std::string_view, 3> match;
  while (kCode.Match(cue, 0, cue.size(), RE2::UNANCHORED, match.data(),
                     match.size())) {
    const auto& [code, closes, name] = match;
    parts.push_back(EscapeText(cue.substr(0, OffsetOf(code, cue))));
    cue.remove_prefix(OffsetOf(code, cue) + code.size());
    if (code[0] == '&') {
      parts.push_back(format == CueFormat::kVtt ? std::string(code)
                                                : EscapeText(code));
      continue;
    }
    back.emplace_back(absl::StrCat("<c", back.size(), "/>"), code);
    const auto partner =
        std::ranges::find(open, name, &decltype(open)::value_type::first);
    if (!closes.empty() && partner != open.end()) {
      const size_t first = partner->second;
      parts[part_of[first]] = back[first].first =
          absl::StrCat("<c", first, ">");
      back.back().first = absl::StrCat("</c", first, ">");
      open.erase(partner, open.end());
    } else if (closes.empty() && !name.empty()) {
      open.emplace_back(name, back.size() - 1);
    }
    part_of.push_back(parts.size());
    parts.push_back(back.back().first);
  }
  if (format == CueFormat::kSrt)
    back.insert(back.end(), {{"&amp;", "&"}, {"&lt;", "<"}, {"&gt;", ">"}});
  return absl::StrJoin(parts, "") + EscapeText(cue);
}

// Breaks `text` at the spaces that give `lines` lines of about one length.
std::string Wrap(std::string text, size_t lines) {
  for (size_t from = 0; lines > 1; --lines) {
    const size_t ideal = from + (text.size() - from) / lines;
    const size_t before = text.rfind(' ', ideal);
    const size_t after = text.find(' ', ideal);
    const bool has_before = before != std::string::npos && before > from;
    const size_t at =
        has_before && ideal - before <= after - ideal ? before : after;
    if (at == std::string::npos) break;
    text[at] = '\n';
    from = at + 1;
  }
  return text;
}

// The lines of a cue are one sentence, unless each is a speaker's.
absl::Status AddCue(const std::vector<std::string_view>& lines,
                    CueFormat format, ParsedDocument& document) {
  const bool is_dialogue =
      std::any_of(lines.begin() + 1, lines.end(), [](std::string_view line) {
        return line.starts_with('-') || line.starts_with("<i>-") ||
               line.starts_with("<v");
      });
  const size_t begin = OffsetOf(lines[0], document.text);
  const std::string line_end = document.text[begin - 2] == '\r' ? "\r\n" : "\n";
  Replacements back = {};
  std::string source =
      ToXml(absl::StrJoin(lines, is_dialogue ? "\n" : " "), format, back);
  if (absl::StrContains(source, '<') || absl::StrContains(source, '&'))
    document.markup = Markup::kXml;
  back.emplace_back("\n", line_end);
  return AddString(
      document, {lines[0].begin(), lines.back().end()}, std::move(source),
      [back,
       count = is_dialogue ? 1 : lines.size()](const std::string& translation) {
        return absl::StrReplaceAll(Wrap(translation, count), back);
      });
}

absl::Status FindCues(ParsedDocument& document, CueFormat format) {
  static const RE2 kTimes(
      R"(\s*(?:\d+:)?\d+:\d+[,.]\d+\s*-->\s*(?:\d+:)?\d+:\d+[,.]\d+.*)");
  std::vector<std::string_view> lines =
      absl::StrSplit(std::string_view(document.text), '\n');
  for (std::string_view& line : lines) absl::ConsumeSuffix(&line, "\r");
  for (size_t i = 0; i < lines.size(); ++i) {
    if (!absl::StrContains(lines[i], "-->")) continue;
    if (!RE2::FullMatch(lines[i], kTimes))
      return Invalid("line ", i + 1,
                     " has '-->', but not the two times of a cue");
    std::vector<std::string_view> cue;
    while (i + 1 < lines.size() && !IsBlank(lines[i + 1]) &&
           !RE2::FullMatch(lines[i + 1], kTimes))
      cue.push_back(lines[++i]);
    // Without a blank line after it, a cue runs into the next one's number.
    if (!cue.empty() && i + 1 < lines.size() && !IsBlank(lines[i + 1]) &&
        !HasLetter(cue.back()))
      cue.pop_back();
    if (!cue.empty()) TD_RETURN_IF_ERROR(AddCue(cue, format, document));
  }
  return document.slots.empty() ? Invalid("it has no cue with text")
                                : absl::OkStatus();
}

}  // namespace

absl::Status FindSrtSlots(ParsedDocument& document,
                          const DocumentOptions& /*options*/) {
  return FindCues(document, CueFormat::kSrt);
}

absl::Status FindVttSlots(ParsedDocument& document,
                          const DocumentOptions& /*options*/) {
  if (!document.text.starts_with("WEBVTT"))
    return Invalid("it is not WebVTT, which starts with WEBVTT");
  return FindCues(document, CueFormat::kVtt);
}

}  // namespace tokendrop
