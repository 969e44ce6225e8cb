#include "text/message/portable.h"

#include <algorithm>
#include <map>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "base/names.h"
#include "text/markup.h"
#include "text/tokens.h"

namespace tokendrop {
namespace {

constexpr std::string_view kHeaderStart = "<td:m";
constexpr std::string_view kCodeStart = "<td:c ";

constexpr EnumNames<Part::Kind, 13> kKindNames{
    "kind",
    {"text", "word", "number", "mark", "sign", "opaque", "attached", "open",
     "close", "space", "line", "break", "key"}};

std::string Unescaped(std::string_view text) {
  return absl::StrReplaceAll(
      text, {{"&amp;", "&"}, {"&lt;", "<"}, {"&gt;", ">"}, {"&quot;", "\""}});
}

}  // namespace

std::string WritePortable(const Outline& outline, std::string_view part) {
  std::string xml;
  if (outline.count || outline.flows) {
    absl::StrAppend(
        &xml, kHeaderStart,
        outline.count ? absl::StrCat(" count=\"", *outline.count, "\"") : "",
        outline.flows ? " flows=\"1\"/>" : "/>");
  }
  // Line ends cross as they were typed, so that those between sentences stay.
  const FlatParts typed(outline.parts());
  const std::string_view text = typed.text();
  size_t at = OffsetOf(part, outline.text());
  const size_t end = at + part.size();
  const absl::Span<const Code> codes = outline.In(part);
  std::map<int, size_t> opened_at;
  for (size_t n = 0; n < codes.size(); ++n) {
    const Code& code = codes[n];
    // In a document, "<unk>" is what its writer meant to say.
    const Part::Kind kind = code.kind == Part::kText ? Part::kWord : code.kind;
    xml += EscapeText(text.substr(at, code.begin - at));
    if (kind == Part::kOpen) opened_at[code.pair] = xml.size();
    absl::StrAppend(
        &xml, kCodeStart, "n=\"", n, "\" k=\"", kKindNames.Name(kind), "\"",
        code.in_order ? " fixed=\"1\"" : "", code.is_link ? " link=\"1\"" : "");
    if (const auto open = opened_at.find(code.pair);
        kind == Part::kClose && open != opened_at.end())
      absl::StrAppend(&xml, " from=\"", open->second, "\"");
    if (kind != Part::kBreak && kind != Part::kMark) {
      absl::StrAppend(&xml, " t=\"",
                      absl::StrReplaceAll(EscapeText(outline.NameOf(code)),
                                          {{"\"", "&quot;"}}),
                      "\"");
    }
    xml += "/>";
    at = code.end;
  }
  return xml + EscapeText(text.substr(at, end - at));
}

std::optional<Pieces> ReadPortable(std::string_view translation,
                                   const Outline& outline,
                                   std::string_view part) {
  const absl::Span<const Code> codes = outline.In(part);
  const auto tags = FindTags(translation, Markup::kXml);
  if (!tags.ok()) return std::nullopt;
  std::vector<bool> is_back(codes.size());
  Pieces pieces;
  size_t at = 0;
  for (const Tag& tag : *tags) {
    pieces.Write(Unescaped(translation.substr(at, tag.begin - at)));
    at = tag.end;
    if (tag.In(translation).starts_with(kHeaderStart)) continue;
    size_t n = 0;
    if (!absl::SimpleAtoi(AttributeOf(tag.In(translation), "n"), &n) ||
        n >= codes.size() || is_back[n])
      return std::nullopt;
    is_back[n] = true;
    pieces.Copy(codes[n].begin, codes[n].end);
  }
  pieces.Write(Unescaped(translation.substr(at)));
  if (std::ranges::count(is_back, false) > 0) return std::nullopt;
  return pieces;
}

bool ReadPortableCode(std::string_view tag, Lexeme& code) {
  if (!tag.ends_with("/>")) return false;
  if (tag.starts_with(kHeaderStart)) {
    code.kind = Part::kBreak;
    return true;
  }
  if (!tag.starts_with(kCodeStart)) return false;
  const absl::StatusOr<Part::Kind> kind =
      kKindNames.Parse(AttributeOf(tag, "k"));
  if (!kind.ok() || *kind == Part::kText) return false;
  code.kind = *kind;
  code.text = Unescaped(AttributeOf(tag, "t"));
  code.is_link = !AttributeOf(tag, "link").empty();
  if (!AttributeOf(tag, "fixed").empty()) code.order = Part::kFixed;
  // A closing code names its partner by the offset of that.
  if (!absl::SimpleAtoi(AttributeOf(tag, "from"), &code.opened_at) ||
      code.opened_at > code.begin)
    code.opened_at = code.begin;
  return true;
}

void ReadPortableHeader(Message& message) {
  if (message.parts.empty()) return;
  const std::string& tag = message.parts[0].spelling;
  if (!tag.starts_with(kHeaderStart)) return;
  if (int count = 0;
      absl::SimpleAtoi(AttributeOf(tag, "count"), &count) && count >= 0)
    message.count = count;
  if (!AttributeOf(tag, "flows").empty()) message.flows = true;
}

}  // namespace tokendrop
