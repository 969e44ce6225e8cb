// Quotes only say that spaces and apostrophes count. A translation may move
// either, so the quotes are dropped, and all is spelt as it must be without
// them:
//
//   typed      "Don't  wait" \@ <xliff:g id="n">%d</xliff:g>
//   reads      Don't  wait @ [%d]
//   is spelt   Don\'t \u0020wait @ <xliff:g id="n">%d</xliff:g>

#include "formats/catalogues/android_text.h"

#include <re2/re2.h>
#include <unicode/utf16.h>

#include <charconv>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "base/status.h"
#include "base/unicode.h"

namespace tokendrop {
namespace {

// Empty if `c` stands for itself.
std::string AndroidEscape(char32_t c, bool is_cdata) {
  constexpr std::pair<char32_t, const char*> kEscapes[] = {
      {'\\', R"(\\)"}, {'\'', R"(\')"}, {'"', R"(\")"}, {'\n', R"(\n)"},
      {'\t', R"(\t)"}, {'&', "&amp;"},  {'<', "&lt;"},  {'>', "&gt;"}};
  for (const auto& [plain, escape] : kEscapes) {
    if (c == plain && !(is_cdata && escape[0] == '&')) return escape;
  }
  // Android takes any kind of space for a plain one.
  const bool is_unsafe = c != ' ' && c <= 0xffff && (IsBlank(c) || c >= 0xfffe);
  return is_unsafe ? absl::StrFormat("\\u%04X", static_cast<uint32_t>(c)) : "";
}

// The code unit of the "\u00e4" that `text` starts with, which is taken off it.
std::optional<char32_t> TakeCodeUnit(std::string_view& text) {
  uint32_t unit = 0;
  if (!text.starts_with("\\u") || text.size() < 6 ||
      std::from_chars(&text[2], text.data() + 6, unit, 16).ptr !=
          text.data() + 6)
    return std::nullopt;
  text.remove_prefix(6);
  return unit;
}

class AndroidReader {
 public:
  AndroidReader(const XmlFile& file, bool is_cdata)
      : file_(&file), is_cdata_(is_cdata) {}

  absl::StatusOr<std::vector<Part>> Read(size_t element) && {
    for (size_t i = element + 1; i <= file_->Last(element); ++i) {
      std::string text;
      file_->AppendTextUpTo(i, text);
      for (std::string_view rest = text; !rest.empty();) {
        ReadCharacter(rest);
        if (parts_.size() > kMaxCodes) break;
      }
      if (i < file_->Last(element)) ReadTag(i);
      if (parts_.size() > kMaxCodes)
        return Invalid("it has more codes than the limit of ", kMaxCodes);
    }
    if (!parts_.empty() && parts_.back().spelling.empty() &&
        parts_.back().text.ends_with(' ')) {  // It was quoted or escaped.
      parts_.back().text.pop_back();
      if (parts_.back().text.empty()) parts_.pop_back();
      parts_.push_back({.text = " ", .spelling = "\\u0020"});
    }
    return std::move(parts_);
  }

 private:
  void ReadCharacter(std::string_view& rest) {
    if (rest[0] == '\\' && rest.size() > 1) return ReadEscape(rest);
    const char32_t c = TakeCharacter(rest);
    // The quotes of an attribute in HTML stay as they were typed.
    if (c == '<') in_html_tag_ = !rest.empty() && absl::ascii_isalpha(rest[0]);
    if (c == '>') in_html_tag_ = false;
    if (c == '"' && in_html_tag_ && !is_quoted_) {
      Add(c, "\"");
    } else if (c == '"') {
      is_quoted_ = !is_quoted_;
    } else if (c < 0x80 && absl::ascii_isspace(c) && !is_quoted_) {
      has_space_ = !parts_.empty();
    } else {
      Add(c, c < 0x80 ? AndroidEscape(c, is_cdata_) : "");
    }
  }

  void ReadEscape(std::string_view& rest) {
    const char* begin = rest.begin();
    std::optional<char32_t> c = TakeCodeUnit(rest);
    if (!c) {
      rest.remove_prefix(1);
      c = TakeCharacter(rest);
      c = *c == 'n' ? '\n' : (*c == 't' ? '\t' : *c);
      return Add(*c, AndroidEscape(*c, is_cdata_));
    }
    std::string_view next = rest;
    if (const auto trail = TakeCodeUnit(next);
        U16_IS_LEAD(*c) && trail && U16_IS_TRAIL(*trail)) {
      c = U16_GET_SUPPLEMENTARY(*c, *trail);
      rest = next;
    }
    std::string typed(begin, rest.begin());
    if (*c != 0 && !U_IS_SURROGATE(*c)) return Add(*c, std::move(typed));
    AddCode({.kind = Part::kMark, .spelling = std::move(typed)});
  }

  void AddSpace() {
    if (std::exchange(has_space_, false)) Add(' ', "");
  }

  void Add(char32_t c, std::string spelling) {
    AddSpace();
    const bool follows_space =
        parts_.empty() || parts_.back().text.ends_with(' ');
    if (c == ' ' && follows_space) spelling = "\\u0020";
    if (!spelling.empty() || parts_.empty() || !parts_.back().spelling.empty())
      parts_.push_back({.spelling = std::move(spelling)});
    AppendUtf8(c, parts_.back().text);
  }

  void AddCode(Part code) {
    AddSpace();
    if (code.kind != Part::kClose) code.id = next_id_++;
    parts_.push_back(std::move(code));
  }

  void ReadTag(size_t i) {
    const XmlFile::Tag::Kind kind = file_->tags()[i].kind;
    if (kind == XmlFile::Tag::kCdata) return;
    Part code{.kind = Part::kMark,
              .spelling = std::string(file_->OpeningTag(i))};
    if (kind == XmlFile::Tag::kOpen) {
      code.kind = Part::kOpen;
      code.is_link = file_->Name(i) == "a";
    }
    if (kind == XmlFile::Tag::kClose) {
      code.kind = Part::kClose;
      code.id = parts_[open_.back().second].id;
    }
    AddCode(std::move(code));
    if (kind == XmlFile::Tag::kOpen) open_.emplace_back(i, parts_.size() - 1);
    if (kind == XmlFile::Tag::kOther) return;
    const size_t element =
        kind == XmlFile::Tag::kClose ? open_.back().first : i;
    const bool is_variable = file_->Name(element) == "g";
    if (!is_variable) is_quoted_ = false;  // A style ends a quotation.
    if (kind != XmlFile::Tag::kClose) return;
    if (is_variable) JoinVariable(open_.back().second);
    open_.pop_back();
  }

  // An <xliff:g> is not to be translated.
  void JoinVariable(size_t first) {
    static const RE2 kNumber(R"(%(?:\d+\$)?[-+,.\d]*[df]|[\d.,]+)");
    Part code{.kind = Part::kWord, .id = parts_[first].id};
    for (size_t i = first; i < parts_.size(); ++i) {
      code.text += parts_[i].text;
      code.spelling += Typed(parts_[i]);
    }
    if (RE2::FullMatch(code.text, kNumber)) code.kind = Part::kNumber;
    parts_.resize(first);
    parts_.push_back(std::move(code));
  }

  const XmlFile* file_;
  bool is_cdata_;
  bool is_quoted_ = false;
  bool in_html_tag_ = false;
  bool has_space_ = false;  // Whether blanks have come since the last part.
  int next_id_ = 0;
  std::vector<std::pair<size_t, size_t>> open_;  // Each element, and its part.
  std::vector<Part> parts_;
};

}  // namespace

absl::StatusOr<Message> ReadAndroidText(const XmlFile& file, size_t element,
                                        const std::string& target_language,
                                        AndroidStyle& style) {
  static const RE2 kConversion(
      R"((?:^|[^%])(?:%%)*%(?:\d+\$)?[-+#,0-9.]*[sSdfxXcbeg])");
  static const RE2 kUnnumbered(R"(%[-+#,0-9.]*[a-zA-Z])");
  const std::string_view content =
      absl::StripAsciiWhitespace(file.Content(element));
  style = {.is_cdata = content.starts_with("<![CDATA[") &&
                       content == file.Whole(element + 1),
           .is_formatted = RE2::PartialMatch(content, kConversion)};
  Message message;
  TD_ASSIGN_OR_RETURN(message.parts,
                      AndroidReader(file, style.is_cdata).Read(element));
  ParseOptions syntax{{Syntax::kMaybeIcu, Syntax::kMaybeHtml, Syntax::kLines},
                      target_language};
  // A conversion inside a code cannot be given a number.
  Syntax printf = Syntax::kPrintf;
  for (Part& part : message.parts) {
    if (part.kind == Part::kText || !style.is_formatted ||
        !RE2::PartialMatch(part.spelling, kUnnumbered))
      continue;
    part.order = Part::kFixed;
    printf = Syntax::kPrintfInOrder;
  }
  if (style.is_formatted) syntax.syntaxes.push_back(printf);
  return ParseInside(std::move(message), syntax);
}

std::string WriteAndroidText(const Message& message, AndroidStyle style) {
  std::string text = WriteMessage(message, [style](std::string_view plain) {
    std::string escaped;
    for (const char32_t c : ToUtf32(plain)) {
      const std::string escape = AndroidEscape(c, style.is_cdata);
      escaped += escape;
      if (escape.empty()) AppendUtf8(c, escaped);
    }
    return escaped;
  });
  // These would name another resource.
  if (text.starts_with('@') || text.starts_with('?')) text.insert(0, "\\");
  if (!style.is_cdata) return text;
  return absl::StrCat("<![CDATA[",
                      absl::StrReplaceAll(text, {{"]]>", "]]\\u003E"}}), "]]>");
}

}  // namespace tokendrop
