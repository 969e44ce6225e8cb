// A whole page. text/message/html.cc knows what of it is translated. This cuts
// it into blocks, and keeps true what it says of its own language and encoding.

#include <unicode/uloc.h>

#include <algorithm>
#include <memory>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "base/language.h"
#include "base/status.h"
#include "base/unicode.h"
#include "formats/documents/formats.h"
#include "formats/file_format.h"
#include "text/markup.h"
#include "text/tokens.h"

namespace tokendrop {
namespace {

constexpr size_t kMaxPageCodes = 1'000'000;

class PageLabels {
 public:
  PageLabels(std::string_view page, const DocumentOptions& options)
      : page_(page),
        target_(CommonCode(options.target_language)),
        source_(PrimaryLanguage(options.source_language)) {}

  std::string Relabelled(const std::vector<Tag>& tags) && {
    // The elements that have set a mode: where each ends, and if it translates.
    std::vector<std::pair<size_t, bool>> modes = {{page_.size(), true}};
    for (const Tag& tag : tags) {
      if (tag.In(page_).starts_with("<?xml"))
        RelabelEncoding(DeclaredEncoding(tag.In(page_)));
      if (tag.name.empty() || tag.kind == Tag::kClose) continue;
      while (modes.back().first <= tag.begin) modes.pop_back();
      const std::optional<bool> own = OwnTranslateMode(tag.In(page_));
      if (own && tag.kind == Tag::kOpen)
        modes.emplace_back(tag.end_of_element, *own);
      if (tag.name == "meta") RelabelEncoding(EncodingIn(tag.In(page_)));
      if (own.value_or(modes.back().second) && !target_.empty())
        RelabelLanguage(tag);
    }
    return Edited(page_, std::move(edits_));
  }

 private:
  static std::string_view EncodingIn(std::string_view meta) {
    return absl::EqualsIgnoreCase(AttributeOf(meta, "http-equiv"),
                                  "content-type")
               ? DeclaredEncoding(meta)
               : AttributeOf(meta, "charset");
  }

  void RelabelEncoding(std::string_view name) {
    if (!name.empty() && !absl::EqualsIgnoreCase(name, "utf-8"))
      edits_.push_back({name, "UTF-8"});
  }

  // What is marked as in another language than the page keeps its mark.
  void RelabelLanguage(const Tag& tag) {
    const std::string_view typed = tag.In(page_);
    const bool is_root = tag.name == "html" && !has_root_;
    has_root_ = has_root_ || is_root;
    bool is_relabelled = is_root;
    for (const char* attribute : {"lang", "xml:lang"}) {
      const std::string_view label = AttributeOf(typed, attribute);
      if (label.empty()) continue;
      const std::string language = PrimaryLanguage(label);
      if (is_root && source_.empty()) source_ = language;
      if (!is_root && (language.empty() || language != source_)) continue;
      edits_.push_back({label, target_});
      is_relabelled = true;
    }
    if (is_relabelled || tag.name == "body") SetDirection(tag, is_root);
    if (tag.name == "meta" &&
        absl::EqualsIgnoreCase(AttributeOf(typed, "http-equiv"),
                               "content-language") &&
        !AttributeOf(typed, "content").empty())
      edits_.push_back({AttributeOf(typed, "content"), target_});
  }

  void SetDirection(const Tag& tag, bool is_root) {
    const bool from_right = uloc_isRightToLeft(target_.c_str()) != 0;
    const std::string_view direction = AttributeOf(tag.In(page_), "dir");
    if (absl::EqualsIgnoreCase(direction, from_right ? "ltr" : "rtl")) {
      edits_.push_back({direction, from_right ? "rtl" : "ltr"});
    } else if (is_root && from_right && direction.data() == nullptr) {
      edits_.push_back(
          {page_.substr(tag.begin + 1 + tag.name.size(), 0), " dir=\"rtl\""});
    }
  }

  std::string_view page_;
  std::string target_;
  std::string source_;
  bool has_root_ = false;
  std::vector<Edit> edits_;
};

// A form sends the text of an <option> that has no value. So where the last
// piece changes that text, the old one becomes the value.
void KeepValueOfOption(ParsedDocument& document, std::string_view tag,
                       std::string_view typed) {
  constexpr std::string_view kStart = "<option";
  if (!absl::StartsWithIgnoreCase(tag, kStart) || !tag.ends_with('>') ||
      absl::StrContains(typed, '<') ||
      AttributeOf(tag, "value").data() != nullptr)
    return;
  std::string value = absl::StrReplaceAll(typed, {{"\"", "&quot;"}});
  absl::RemoveExtraAsciiWhitespace(&value);
  document.AddSlot(tag.substr(kStart.size(), 0),
                   [piece = document.pieces.size() - 1,
                    value](absl::Span<ParsedDocument::Piece> all) {
                     return HasNewText(all[piece].message.parts)
                                ? absl::StrCat(" value=\"", value, "\"")
                                : "";
                   });
}

}  // namespace

absl::Status FindHtmlSlots(ParsedDocument& document,
                           const DocumentOptions& options) {
  {
    TD_ASSIGN_OR_RETURN(const std::vector<Tag> tags,
                        FindTags(document.text, Markup::kHtml, kMaxPageCodes));
    document.text = PageLabels(document.text, options).Relabelled(tags);
  }
  TD_ASSIGN_OR_RETURN(
      Message page, ParseMessage(document.text, {.syntaxes = {Syntax::kHtml},
                                                 .most_codes = kMaxPageCodes}));
  std::vector<Part> parts = std::exchange(page.parts, {});

  // The blocks share the page's entities, which may be many.
  const auto write = [shared = std::make_shared<Message>(std::move(page))](
                         const Message& translation) {
    shared->parts = translation.parts;
    return WriteMessage(*shared);
  };
  std::string_view rest = document.text;
  std::string_view before;  // The block before, unless a slot replaces it.
  for (auto first = parts.begin(); first != parts.end();) {
    // A block's tag goes alone, as it may have attributes to translate.
    const auto last =
        first->kind == Part::kBreak
            ? first + 1
            : std::ranges::find(first, parts.end(), Part::kBreak, &Part::kind);
    Message block{
        .parts = {std::move_iterator(first), std::move_iterator(last)},
        .flows = true};
    first = last;
    const std::string_view typed = TakeTyped(block.parts, rest);
    if (!HasWords(block.parts)) {
      before = typed;
      continue;
    }
    TD_RETURN_IF_ERROR(document.Add(typed, std::move(block), write));
    KeepValueOfOption(document, std::exchange(before, {}), typed);
  }
  return absl::OkStatus();
}

}  // namespace tokendrop
