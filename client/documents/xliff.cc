#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "client/documents/formats.h"
#include "core/text/markup.h"
#include "core/text/tokens.h"
#include "core/unicode.h"

namespace tokendrop {
namespace {

using Replacements = std::vector<std::pair<std::string, std::string>>;

std::string_view LocalName(const Tag& tag) {
  return std::string_view(tag.name).substr(tag.name.find(':') + 1);
}

class XliffReader {
 public:
  XliffReader(Document& document, const DocumentOptions& options,
              std::vector<Tag> tags)
      : document_(&document),
        text_(document.text),
        options_(&options),
        tags_(std::move(tags)) {}

  absl::Status Run() {
    const auto root = std::ranges::find_if(
        tags_, [](const Tag& tag) { return !tag.name.empty(); });
    if (root == tags_.end() || LocalName(*root) != "xliff")
      return Invalid("it is not XLIFF, whose root is <xliff>");
    const bool is_second =
        AttributeOf(root->In(text_), "version").starts_with('2');
    for (size_t i = 0; i < tags_.size(); ++i) {
      const Tag& tag = tags_[i];
      if (tag.kind != Tag::kOpen) continue;
      if (LocalName(tag) == (is_second ? "xliff" : "file"))
        TD_RETURN_IF_ERROR(NameLanguage(tag, is_second));
      const bool is_skipped = AttributeOf(tag.In(text_), "translate") == "no";
      const bool is_unit =
          LocalName(tag) == (is_second ? "segment" : "trans-unit");
      if (is_unit && !is_skipped) AddUnit(i);
      if (is_unit || is_skipped) i = tag.partner;
    }
    return absl::OkStatus();
  }

 private:
  size_t Last(size_t i) const {
    return tags_[i].kind == Tag::kOpen ? tags_[i].partner : i;
  }

  std::string_view Content(size_t i) const {
    return tags_[i].kind == Tag::kOpen
               ? text_.substr(tags_[i].end, tags_[Last(i)].begin - tags_[i].end)
               : "";
  }

  // Version 2 demands the language of a file that has targets.
  absl::Status NameLanguage(const Tag& tag, bool is_second) {
    const char* name = is_second ? "trgLang" : "target-language";
    if (AttributeOf(tag.In(text_), name).data() != nullptr)
      return absl::OkStatus();
    if (!options_->target_language.empty()) {
      document_->Set(
          text_.substr(tag.end - 1, 0),
          absl::StrCat(" ", name, "=\"", options_->target_language, "\""));
    } else if (is_second) {
      return Invalid(
          "it names no target language, and nor does the system; give "
          "--target-lang");
    }
    return absl::OkStatus();
  }

  // The content of a <source>, in which the original file's codes are hidden.
  std::string Hide(size_t source, Replacements& hidden) const {
    std::string text;
    size_t at = tags_[source].end;
    for (size_t i = source + 1; i < Last(source); ++i) {
      const Tag& tag = tags_[i];
      const bool is_protected =
          AttributeOf(tag.In(text_), "mtype") == "protected";
      if (tag.kind == Tag::kClose ||
          (!IsListed(LocalName(tag), "ph x bpt ept it ut") && !is_protected))
        continue;
      const bool shows_text =
          AttributeOf(tag.In(text_), "equiv-text").data() != nullptr ||
          AttributeOf(tag.In(text_), "equiv").data() != nullptr ||
          !Content(i).empty();
      const bool is_word =
          is_protected || (IsListed(LocalName(tag), "ph x") && shows_text &&
                           !Content(i).starts_with("&lt;"));
      const size_t end = tags_[Last(i)].end;
      hidden.emplace_back(is_word
                              ? absl::StrCat("<code>", hidden.size(), "</code>")
                              : absl::StrCat("<code", hidden.size(), "/>"),
                          text_.substr(tag.begin, end - tag.begin));
      absl::StrAppend(&text, text_.substr(at, tag.begin - at),
                      hidden.back().first);
      at = end;
      i = Last(i);
    }
    return text.append(text_.substr(at, tags_[Last(source)].begin - at));
  }

  void AddUnit(size_t unit) {
    size_t source = Tag::kNone;
    size_t target = Tag::kNone;
    size_t after = 0;  // Where a new target goes.
    for (size_t i = unit + 1; i < tags_[unit].partner; i = Last(i) + 1) {
      const std::string_view name = LocalName(tags_[i]);
      if (name == "source") source = i;
      if (name == "target") target = i;
      if (name == "source" || name == "seg-source") after = tags_[Last(i)].end;
    }
    if (source == Tag::kNone || IsBlank(Content(source))) return;
    std::string name = tags_[source].name;
    name.replace(name.size() - LocalName(tags_[source]).size(),
                 std::string::npos, "target");
    const size_t indent =
        text_.find_last_not_of(" \t\r\n", tags_[source].begin - 1) + 1;
    std::string open = absl::StrCat(
        text_.substr(indent, tags_[source].begin - indent), "<", name, ">");
    Document::Slot slot{.begin = after, .end = after};
    if (target != Tag::kNone) {
      open = tags_[target].In(text_);
      const std::string_view state = AttributeOf(open, "state");
      const bool is_new = state == "new" || state == "needs-translation";
      if (!is_new && !IsBlank(Content(target))) {
        if (options_->keep_translated) return;
        ++document_->replaced;
      }
      if (!state.empty())
        open.replace(OffsetOf(state, open), state.size(),
                     "needs-review-translation");
      if (tags_[target].kind == Tag::kEmpty) open.erase(open.size() - 2, 1);
      slot = {.begin = tags_[target].begin, .end = tags_[Last(target)].end};
    }
    Replacements hidden;
    slot.source = Hide(source, hidden);
    slot.write = [open, name, hidden](const std::string& translation) {
      return absl::StrCat(open, absl::StrReplaceAll(translation, hidden), "</",
                          name, ">");
    };
    document_->slots.push_back(std::move(slot));
  }

  Document* document_;
  std::string_view text_;
  const DocumentOptions* options_;
  std::vector<Tag> tags_;
};

}  // namespace

absl::Status FindXliffSlots(Document& document,
                            const DocumentOptions& options) {
  document.markup = Markup::kXml;
  TD_ASSIGN_OR_RETURN(std::vector<Tag> tags,
                      FindTags(document.text, Markup::kXml));
  return XliffReader(document, options, std::move(tags)).Run();
}

}  // namespace tokendrop
