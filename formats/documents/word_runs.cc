#include "formats/documents/word_runs.h"

#include <algorithm>
#include <map>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "base/status.h"
#include "base/unicode.h"
#include "text/tokens.h"

namespace tokendrop {
namespace {

using WordItems = std::vector<WordItem>;

// The styles that Word and Pandoc give to code.
constexpr std::string_view kCodeStyles =
    "HTMLCode HTMLKeyboard HTMLPreformatted HTMLSample HTMLTypewriter "
    "SourceCode SourceText VerbatimChar";

constexpr int kSlightSpacing = 10;  // In twentieths of a point.
constexpr int kSlightRise = 3;      // In half points.

bool IsFarFromZero(std::string_view number, int slight) {
  int value = 0;
  return absl::SimpleAtoi(number, &value) &&
         (value < -slight || value > slight);
}

// The kind of code that a field is, by the first word of its instruction.
// kOpen is for one whose result is text of the document's own.
Part::Kind KindOfField(std::string_view instruction) {
  const std::string_view words = absl::StripLeadingAsciiWhitespace(instruction);
  const std::string name =
      absl::AsciiStrToUpper(words.substr(0, words.find_first_of(" \"\\")));
  if (IsListed(name, "HYPERLINK INDEX TOC")) return Part::kOpen;
  if (IsListed(name, "NUMPAGES NUMWORDS PAGE PAGEREF SECTION SECTIONPAGES SEQ"))
    return Part::kNumber;
  if (IsListed(name, "RD SET TA TC XE")) return Part::kMark;
  return name == "NOTEREF" ? Part::kAttached : Part::kWord;
}

class RunReader {
 public:
  explicit RunReader(const WordXml& xml) : xml_(&xml), file_(&xml.file) {}

  bool is_full() const { return items_.size() > kMaxCodes; }
  WordItems Take() { return std::move(items_); }

  bool IsCode(size_t paragraph) const {
    const size_t properties = file_->Child(paragraph, "pPr");
    if (properties == XmlFile::kNone) return false;
    const size_t style = file_->Child(properties, "pStyle");
    return style != XmlFile::kNone &&
           IsListed(xml_->Attribute(style, "val"), kCodeStyles);
  }

  void ReadChildren(size_t parent) {
    for (const size_t child : file_->Children(parent)) {
      if (is_full()) return;
      const std::string_view name = xml_->Name(child);
      if (name == "r") {
        ReadRun(child);
      } else if (IsListed(name,
                          "bdo customXml dir hyperlink ins moveTo smartTag")) {
        ReadContainer(child, child, name == "hyperlink");
      } else if (name == "fldSimple") {
        ReadSimpleField(child);
      } else if (name == "sdt") {
        ReadControl(child);
      } else if (file_->Name(child).starts_with("oMath")) {
        AddWhole(Part::kWord, child);
      } else if (name != "proofErr" && !name.ends_with("Pr")) {
        AddWhole(Part::kMark, child);  // A bookmark, or deleted text.
      }
    }
  }

 private:
  struct RunLook {
    std::string_view xml;
    std::pair<size_t, size_t> properties;
    bool is_underlined = false;
    Part::Kind kind = Part::kText;  // Of its text.
  };

  WordItem& AddWhole(Part::Kind kind, size_t element,
                     std::string_view look = {}) {
    return items_.emplace_back(
        WordItem{.kind = kind, .atoms = {{look, file_->Whole(element)}}});
  }

  // `inner` is `outer`, or the child of it that holds the runs.
  void ReadContainer(size_t outer, size_t inner, bool is_link) {
    const std::string_view whole = file_->Whole(outer);
    std::string_view content = file_->Content(inner);
    if (content.empty()) {
      AddWhole(Part::kMark, outer);
      return;
    }
    for (const size_t child : file_->Children(inner)) {
      if (!xml_->Name(child).ends_with("Pr")) break;
      content = {file_->Whole(child).end(), content.end()};
    }
    items_.push_back({.kind = Part::kOpen,
                      .atoms = {{.xml = {whole.begin(), content.begin()}}},
                      .is_link = is_link});
    ReadChildren(inner);
    items_.push_back({.kind = Part::kClose,
                      .atoms = {{.xml = {content.end(), whole.end()}}}});
  }

  void ReadSimpleField(size_t field) {
    const Part::Kind kind =
        KindOfField(XmlUnescaped(xml_->Attribute(field, "instr")));
    if (kind == Part::kOpen) {
      ReadContainer(field, field, /*is_link=*/true);
    } else {
      AddWhole(kind, field).text = "a field";
    }
  }

  // Word fills some controls in by itself.
  void ReadControl(size_t control) {
    const size_t content = file_->Child(control, "sdtContent");
    const size_t properties = file_->Child(control, "sdtPr");
    const auto is_filled_in = [this](size_t property) {
      return IsListed(
          file_->Name(property),
          "checkbox citation dataBinding date dropDownList picture");
    };
    if (content == XmlFile::kNone ||
        (properties != XmlFile::kNone &&
         std::ranges::any_of(file_->Children(properties), is_filled_in))) {
      AddWhole(Part::kWord, control).text = "a control";
    } else {
      ReadContainer(control, content, /*is_link=*/false);
    }
  }

  // A property of a run with its attributes. Empty if nobody can see it.
  std::string Visible(size_t property) const {
    const std::string_view name = xml_->Name(property);
    const std::string_view value = xml_->Attribute(property, "val");
    if (IsListed(name, "bCs iCs kern lang noProof szCs webHidden") ||
        (name == "spacing" && !IsFarFromZero(value, kSlightSpacing)))
      return "";
    if (name == "rFonts") {
      const std::string font =
          absl::StrCat(xml_->Attribute(property, "ascii"),
                       xml_->Attribute(property, "asciiTheme"));
      return font.empty() ? "" : "font " + font;
    }
    if (IsListed(name, "b caps i smallCaps strike") &&
        (value.empty() || IsListed(value, "1 on true")))
      return std::string(name);
    return absl::StrReplaceAll(file_->Whole(property), {{" />", "/>"}});
  }

  RunLook LookOf(size_t run) const {
    RunLook look{.xml = file_->OpeningTag(run)};
    const size_t properties = file_->Child(run, "rPr");
    // A look is written many times, so it must hold no text.
    if (properties == XmlFile::kNone || file_->Children(run)[0] != properties ||
        !file_->Descendants(properties, "p").empty())
      return look;
    look.xml = {look.xml.begin(), file_->Whole(properties).end()};
    std::vector<std::string> visible;
    for (const size_t property : file_->Children(properties)) {
      const std::string_view name = xml_->Name(property);
      const std::string_view value = xml_->Attribute(property, "val");
      if (name == "vanish" && !IsListed(value, "0 false off"))
        look.kind = Part::kMark;
      if ((name == "vertAlign" && value != "baseline") ||
          (name == "position" && IsFarFromZero(value, kSlightRise)))
        look.kind = Part::kAttached;
      if (name == "u") look.is_underlined = value != "none";
      if (name == "rStyle" && IsListed(value, kCodeStyles))
        look.kind = Part::kWord;
      visible.push_back(Visible(property));
    }
    std::ranges::sort(visible);
    const std::string all = absl::StrJoin(visible, "");
    if (!all.empty())
      look.properties = {all.size(), std::hash<std::string>()(all)};
    return look;
  }

  std::string TextIn(size_t element) const {
    std::string text;
    for (size_t tag = element + 1; tag <= file_->Last(element); ++tag)
      file_->AppendTextUpTo(tag, text);
    return text;
  }

  void AddText(size_t element, const RunLook& look, std::string text) {
    if (text.empty()) return;
    Part::Kind kind = look.kind;
    std::string_view xml = look.xml;
    std::pair<size_t, size_t> properties = look.properties;
    if (kind == Part::kAttached && IsListed(text, "st nd rd th") &&
        !items_.empty() && items_.back().kind == Part::kText) {
      // Other languages write an ordinal number in other ways.
      kind = Part::kText;
      xml = items_.back().atoms[0].look;
      properties = items_.back().properties;
    } else if (kind == Part::kAttached &&
               std::ranges::count_if(ToUtf32(text), IsLetter) > 3) {
      kind = Part::kText;
    } else if (kind == Part::kText && text.size() > 2 && IsBlank(text) &&
               look.is_underlined) {
      kind = Part::kOpaque;  // A line to write on.
    }
    WordItem& item = AddWhole(kind, element, xml);
    item.text = std::move(text);
    item.properties = properties;
  }

  Part::Kind KindInRun(size_t element) const {
    const std::string_view name = xml_->Name(element);
    if (name == "br") {
      return IsListed(xml_->Attribute(element, "type"), "column page")
                 ? Part::kBreak
                 : Part::kLineBreak;
    }
    if (name == "cr") return Part::kLineBreak;
    if (IsListed(name, "annotationRef endnoteRef footnoteRef ptab tab"))
      return Part::kBreak;
    if (IsListed(name, "endnoteReference footnoteReference"))
      return Part::kAttached;
    if (name == "sym") return Part::kSign;
    if (name == "pgNum") return Part::kNumber;
    if (IsListed(name, "object ruby")) return Part::kOpaque;
    // Only a drawing that stands in the line can take the place of a word.
    return name == "drawing" &&
                   file_->Child(element, "inline") != XmlFile::kNone
               ? Part::kOpaque
               : Part::kMark;
  }

  void ReadRun(size_t run) {
    const RunLook look = LookOf(run);
    for (const size_t child : file_->Children(run)) {
      if (is_full()) return;
      const std::string_view name = xml_->Name(child);
      if (name == "t" || name == "noBreakHyphen") {
        AddText(child, look, name == "t" ? TextIn(child) : "-");
      } else if (name == "instrText") {
        WordItem& item = AddWhole(Part::kBreak, child, look.xml);
        item.field = WordItem::kInstruction;
        item.text = TextIn(child);
      } else if (name == "fldChar") {
        const std::string_view type = xml_->Attribute(child, "fldCharType");
        AddWhole(Part::kBreak, child, look.xml).field =
            type == "begin"      ? WordItem::kBegin
            : type == "separate" ? WordItem::kSeparate
                                 : WordItem::kEnd;
      } else if (!IsListed(name, "lastRenderedPageBreak rPr softHyphen")) {
        AddWhole(KindInRun(child), child, look.xml);
      }
    }
  }

  const WordXml* xml_;
  const XmlFile* file_;
  WordItems items_;
};

// A field is spread over runs: a start, an instruction, a separator, the result
// that Word last showed, and an end. Those that go on in another paragraph, or
// that straddle a link, stay hard breaks around their results.
class FieldJoiner {
 public:
  explicit FieldJoiner(WordItems items) : items_(std::move(items)) {
    constexpr size_t kMostOpen = 16;
    std::vector<size_t> open;
    for (size_t i = 0; i < items_.size(); ++i) {
      const WordItem::Field field = items_[i].field;
      if (field == WordItem::kBegin && open.size() == kMostOpen) open.clear();
      if (field == WordItem::kBegin) open.push_back(i);
      if (open.empty()) continue;
      if (field == WordItem::kSeparate) separators_.emplace(open.back(), i);
      if (field != WordItem::kEnd) continue;
      ends_[open.back()] = i;
      open.pop_back();
    }
  }

  WordItems Run() && {
    WordItems joined;
    for (size_t i = 0; i < items_.size(); ++i) {
      const auto end = ends_.find(i);
      if (end == ends_.end() || !Nests(i, end->second)) {
        joined.push_back(std::move(items_[i]));
        continue;
      }
      const auto found = separators_.find(i);
      const size_t separator =
          found == separators_.end() ? end->second : found->second;
      WordItem field{.kind = KindOfField(TextOf(i, separator)),
                     .text = TextOf(separator, end->second),
                     .is_link = true};
      if (field.kind == Part::kOpen &&
          (separator == end->second || !Nests(i, separator)))
        field.kind = Part::kWord;
      if (field.kind == Part::kOpen) items_[end->second].kind = Part::kClose;
      const size_t last = field.kind == Part::kOpen ? separator : end->second;
      for (; i <= last; ++i)
        std::ranges::copy(items_[i].atoms, std::back_inserter(field.atoms));
      --i;
      joined.push_back(std::move(field));
    }
    return joined;
  }

 private:
  // Whether each pair with a half between the two has both there.
  bool Nests(size_t first, size_t last) const {
    int depth = 0;
    for (size_t i = first; i < last && depth >= 0; ++i)
      depth +=
          (items_[i].kind == Part::kOpen) - (items_[i].kind == Part::kClose);
    return depth == 0;
  }

  std::string TextOf(size_t first, size_t last) const {
    std::string text;
    for (size_t i = first; i < last; ++i) text += items_[i].text;
    return text;
  }

  WordItems items_;
  std::map<size_t, size_t> separators_;  // By the start of their fields.
  std::map<size_t, size_t> ends_;
};

}  // namespace

absl::StatusOr<WordItems> ReadWordItems(const WordXml& xml, size_t paragraph) {
  RunReader reader(xml);
  if (!reader.IsCode(paragraph)) reader.ReadChildren(paragraph);
  if (reader.is_full())
    return Invalid("a paragraph has more than the limit of ", kMaxCodes,
                   " runs");
  return FieldJoiner(reader.Take()).Run();
}

}  // namespace tokendrop
