// XML, and the inline codes of XLIFF 1.2 and 2.

#include <re2/re2.h>

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "base/unicode.h"
#include "text/entities.h"
#include "text/markup.h"
#include "text/message/portable.h"
#include "text/message/syntaxes.h"
#include "text/spans.h"
#include "text/tokens.h"

namespace tokendrop {
namespace {

constexpr std::string_view kCdataStart = "<![CDATA[";
constexpr std::string_view kCdataEnd = "]]>";

class XmlScanner {
 public:
  XmlScanner(Scan& scan, std::vector<Tag> tags)
      : scan_(&scan),
        tags_(std::move(tags)),
        is_xliff_(scan.layer->syntax == Syntax::kXliff) {}

  void Run() {
    FindProtectedStretches();
    size_t at = 0;
    for (const Tag& tag : tags_) {
      if (tag.begin < at) continue;
      ScanEntities(*scan_, at, tag.begin, scan_->lexemes);
      at = tag.end;
      if (tag.In(scan_->text).starts_with(kCdataStart)) {
        AddCdata(tag);
        continue;
      }
      Lexeme code = CodeOf(tag);
      at = code.end;
      scan_->Add(std::move(code));
    }
    ScanEntities(*scan_, at, scan_->text.size(), scan_->lexemes);
  }

 private:
  static std::string_view LocalName(const Tag& tag) {
    return std::string_view(tag.name).substr(tag.name.find(':') + 1);
  }

  // The first of `names` that the tag has. Null if it has none.
  std::string_view Attribute(const Tag& tag,
                             std::initializer_list<const char*> names) const {
    for (const char* name : names) {
      const std::string_view value = AttributeOf(tag.In(scan_->text), name);
      if (value.data() != nullptr) return value;
    }
    return {};
  }

  // Between <sm translate="no"/> and its <em/>. Both must lie in one element,
  // or what is between them could not move as a whole.
  void FindProtectedStretches() {
    OpenPairs markers;
    std::vector<size_t> parents = {0};
    for (const Tag& tag : tags_) {
      if (tag.kind == Tag::kOpen) parents.push_back(tag.end);
      if (tag.kind == Tag::kClose) parents.pop_back();
      if (LocalName(tag) == "sm" && Attribute(tag, {"translate"}) == "no") {
        markers.Open(Attribute(tag, {"id"}), tag.begin);
        stretches_[tag.begin] = {.parent = parents.back()};
      } else if (LocalName(tag) == "em") {
        const auto start = stretches_.find(
            markers.Close(Attribute(tag, {"startRef"}), tag.begin));
        if (start == stretches_.end()) continue;
        start->second.end = tag.end;
        start->second.can_move = start->second.parent == parents.back();
      }
    }
  }

  // Nothing may move into or out of a section, where escapes differ. One that
  // holds only a tag or a sign is a code.
  void AddCdata(const Tag& tag) {
    static const RE2 kOneTag("<[^<>]*>");
    const size_t begin = tag.begin + kCdataStart.size();
    const size_t end = tag.end - kCdataEnd.size();
    const std::string_view content = scan_->text.substr(begin, end - begin);
    if (!HasLetter(content) || RE2::FullMatch(content, kOneTag)) {
      scan_->Add({tag.begin, tag.end, Part::kOpaque});
      return;
    }
    scan_->Add({tag.begin, begin, Part::kBreak});
    scan_->Add({end, tag.end, Part::kBreak});
  }

  Lexeme CodeOf(const Tag& tag) {
    Lexeme code{.begin = tag.begin, .end = tag.end};
    if (ReadPortableCode(tag.In(scan_->text), code)) return code;
    const std::string_view name = LocalName(tag);
    const bool is_block = !is_xliff_ && IsBlock(tag, Markup::kXml);
    const bool is_native = is_xliff_ && IsListed(name, "ph x bpt ept it ut");
    const bool is_whole = tag.kind == Tag::kOpen && (is_native || IsKept(tag));
    if (is_whole) code.end = tag.end_of_element;
    if (const auto stretch = stretches_.find(tag.begin);
        stretch != stretches_.end() && stretch->second.end > 0) {
      code.end = stretch->second.end;
      code.kind = stretch->second.can_move ? Part::kWord : Part::kBreak;
    } else if (is_block) {
      code.kind = Part::kBreak;
    } else if (is_native || tag.kind == Tag::kEmpty) {
      ReadLoneElement(tag, code);
    } else if (is_whole) {
      ReadVariable(ContentOf(tag), code);
    } else if (tag.kind == Tag::kOpen) {
      code.kind = Part::kOpen;
      code.is_link = IsListed(name, "a xref") ||
                     IsListed(Attribute(tag, {"ctype", "type"}), "link x-a");
    } else {
      code.kind = Part::kClose;
      code.opened_at = tags_[tag.partner].begin;
    }
    return code;
  }

  bool IsKept(const Tag& tag) const {
    return IsListed(
               tag.name,
               "code kbd math pre samp script style svg textarea xliff:g") ||
           Attribute(tag, {"translate"}) == "no" ||
           Attribute(tag, {"mtype"}) == "protected";
  }

  std::string_view ContentOf(const Tag& tag) const {
    if (tag.kind != Tag::kOpen) return {};
    return scan_->text.substr(tag.end, tags_[tag.partner].begin - tag.end);
  }

  // `shown` is what the program will have in the code's place.
  static void ReadVariable(std::string_view shown, Lexeme& code) {
    const std::vector<Span> spans = FindAllSpans(shown, 1);
    code.kind = spans.size() == 1 && spans[0].kind == Span::kCount
                    ? Part::kNumber
                    : Part::kWord;
    code.text = shown;
    if (IsFilledInOrder(shown)) code.order = Part::kFixed;
  }

  void ReadHalf(bool closes, std::string_view name, Lexeme& code) {
    code.kind = closes ? Part::kClose : Part::kOpen;
    if (closes) code.opened_at = pairs_.Close(name, code.begin);
    if (!closes) pairs_.Open(name, code.begin);
  }

  void ReadLoneElement(const Tag& tag, Lexeme& code) {
    const std::string_view name = LocalName(tag);
    if (IsListed(name, "bx ex bpt ept sc ec sm em")) {
      ReadHalf(name[0] == 'e', Attribute(tag, {"rid", "startRef", "id"}), code);
    } else if (name == "br" ||
               IsListed(Attribute(tag, {"ctype", "subType"}), "lb xlf:lb")) {
      code.kind = Part::kLineBreak;
    } else if (IsListed(name, "x ph")) {
      ReadPlaceholder(tag, code);
    } else if (!name.empty() && !IsListed(name, "it ut cp")) {
      code.kind = Part::kOpaque;
    }
  }

  // It may hold a tag of the original file, as Angular's do.
  void ReadPlaceholder(const Tag& tag, Lexeme& code) {
    static const RE2 kNativeTag(R"((?:&lt;|<!\[CDATA\[<)(/?)([A-Za-z][\w-]*))");
    static const RE2 kAngular(R"((START|CLOSE)_(\w+?)(?:_\d+)?)");
    std::string_view shown = ContentOf(tag);
    if (shown.empty()) shown = Attribute(tag, {"equiv-text", "disp", "equiv"});
    std::string_view native = shown;
    std::string_view side;
    Tag element;
    if (RE2::Consume(&native, kNativeTag, &side, &element.name)) {
      absl::AsciiStrToLower(&element.name);
      if (element.name == "br") {
        code.kind = Part::kLineBreak;
      } else if (IsBlock(element, Markup::kHtml)) {
        code.kind = Part::kBreak;
      } else if (IsListed(element.name, "img input")) {
        code.kind = Part::kOpaque;
      } else {
        ReadHalf(!side.empty(), "<" + element.name, code);
        code.is_link = element.name == "a";
      }
    } else if (RE2::FullMatch(Attribute(tag, {"id"}), kAngular, &side,
                              &element.name)) {
      ReadHalf(side == "CLOSE", "_" + element.name, code);
    } else if (IsBlank(shown)) {
      code.kind = Part::kOpaque;
    } else {
      ReadVariable(shown, code);
    }
  }

  struct Stretch {
    size_t parent = 0;
    size_t end = 0;
    bool can_move = false;
  };

  Scan* scan_;
  std::vector<Tag> tags_;
  bool is_xliff_;
  OpenPairs pairs_;
  std::map<size_t, Stretch> stretches_;  // By where they begin.
};

}  // namespace

absl::Status ScanXml(Scan& scan) {
  TD_ASSIGN_OR_RETURN(std::vector<Tag> tags,
                      FindTags(scan.text, Markup::kXml, scan.room + 1));
  scan.is_full = tags.size() > scan.room;
  if (!scan.is_full) XmlScanner(scan, std::move(tags)).Run();
  return absl::OkStatus();
}

std::string EscapeXml(std::string_view text, const Surroundings& around) {
  std::string escaped =
      around.in_cdata
          ? absl::StrReplaceAll(text, {{kCdataEnd, "]]]]><![CDATA[>"}})
          : EscapeText(text);
  // XML has no way to write the other control codes.
  std::ranges::replace_if(
      escaped,
      [](unsigned char c) {
        return c < ' ' && c != '\t' && c != '\n' && c != '\r';
      },
      ' ');
  return escaped;
}

void ScanEntities(Scan& scan, size_t begin, size_t end,
                  std::vector<Lexeme>& list) {
  static const RE2 kEntity(R"(&#?[\pL\pN_][\pL\pN_.-]{0,39};|&#?\w{1,8})");
  const std::string_view text = scan.text.substr(0, end);
  for (size_t at = text.find('&', begin);
       at != std::string_view::npos && !scan.is_full;
       at = text.find('&', at + 1)) {
    std::string_view entity;
    if (!kEntity.Match(text, at, end, RE2::ANCHOR_START, &entity, 1)) continue;
    const auto [known, is_new] = scan.decoded.try_emplace(std::string(entity));
    if (is_new) known->second = DecodeEntity(entity);
    Lexeme lexeme{at, at + entity.size(), Part::kText, known->second};
    const std::u32string read = ToUtf32(lexeme.text);
    // Browsers take "&copy" without its semicolon, and "AT&T" as it is.
    if (!entity.ends_with(';') && read.size() != 1) continue;
    if (read.empty()) {
      lexeme.kind = Part::kWord;
    } else if (read[0] >= 0x80 && IsBlank(read[0])) {
      lexeme.kind = IsInvisible(read[0]) ? Part::kMark : Part::kSpace;
      lexeme.text.clear();
    } else if (read.size() == 1 && entity.ends_with(';') &&
               (read[0] >= 0x80 || IsAmong(read[0], U"\"'\r"))) {
      scan.layer->entities.try_emplace(read[0], entity);
    }
    scan.Add(std::move(lexeme), list);
  }
}

}  // namespace tokendrop
