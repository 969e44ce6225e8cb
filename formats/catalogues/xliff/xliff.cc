#include <utility>

#include "absl/strings/str_replace.h"
#include "base/unicode.h"
#include "formats/catalogues/xml_edits.h"
#include "formats/documents/formats.h"
#include "formats/xliff_file.h"
#include "text/tokens.h"

namespace tokendrop {
namespace {

using Replacements = std::vector<std::pair<std::string, std::string>>;

class XliffReader {
 public:
  XliffReader(ParsedDocument& document, const DocumentOptions& options,
              XliffFile file)
      : document_(&document), options_(&options), file_(std::move(file)) {}

  absl::Status Run() {
    const bool is_second = file_.is_version_2();
    for (size_t i = 0; i < file_.tags().size(); ++i) {
      if (tag(i).kind != XmlFile::Tag::kOpen) continue;
      const bool is_skipped = file_.Attribute(i, "translate") == "no";
      const bool is_pair =
          file_.Name(i) == (is_second ? "segment" : "trans-unit");
      if (is_pair && !is_skipped) TD_RETURN_IF_ERROR(AddPair(i));
      if (is_pair || is_skipped) i = file_.Last(i);
    }
    return absl::OkStatus();
  }

 private:
  const XmlFile::Tag& tag(size_t i) const { return file_.tags()[i]; }

  // The content of a <source>, in which the original file's codes are hidden.
  std::string Hide(size_t source, Replacements& hidden) const {
    const std::string_view all = file_.text();
    std::string text;
    size_t at = tag(source).end;
    for (size_t i = source + 1; i < file_.Last(source); ++i) {
      const std::string_view name = file_.Name(i);
      const bool is_protected = file_.Attribute(i, "mtype") == "protected";
      if (tag(i).kind == XmlFile::Tag::kClose ||
          (!IsListed(name, "ph x bpt ept it ut") && !is_protected))
        continue;
      const bool shows_text =
          file_.Attribute(i, "equiv-text").data() != nullptr ||
          file_.Attribute(i, "equiv").data() != nullptr ||
          !file_.Content(i).empty();
      const bool is_word =
          is_protected || (IsListed(name, "ph x") && shows_text &&
                           !file_.Content(i).starts_with("&lt;"));
      hidden.emplace_back(is_word
                              ? absl::StrCat("<code>", hidden.size(), "</code>")
                              : absl::StrCat("<code", hidden.size(), "/>"),
                          file_.Whole(i));
      absl::StrAppend(&text, all.substr(at, tag(i).begin - at),
                      hidden.back().first);
      i = file_.Last(i);
      at = tag(i).end;
    }
    return text.append(all.substr(at, tag(file_.Last(source)).begin - at));
  }

  // Nobody has reviewed what the model writes, whatever was there before.
  void MarkAsUnreviewed(size_t pair) {
    if (file_.Attribute(pair, "approved") == "yes")
      document_->Set(file_.Attribute(pair, "approved"), "no");
    if (!file_.is_version_2() || file_.Attribute(pair, "state").empty()) return;
    document_->Set(file_.Attribute(pair, "state"), "translated");
    if (!file_.Attribute(pair, "subState").empty())
      document_->Set(file_.Attribute(pair, "subState"), "tokendrop:machine");
  }

  // What goes before the translation that takes the place of `target`'s.
  std::string Reopen(size_t target, size_t source) const {
    std::string open(file_.OpeningTag(target));
    for (const auto& [name, value] :
         {std::pair("state", "needs-review-translation"),
          {"state-qualifier", "mt-suggestion"}}) {
      if (const std::string_view old = XmlAttribute(open, name); !old.empty())
        open.replace(OffsetOf(old, open), old.size(), value);
    }
    if (tag(target).kind == XmlFile::Tag::kEmpty)
      open.erase(open.size() - 2, 1);
    // A person may have written a target whose state says otherwise.
    const std::string_view draft = TrimBlank(file_.Content(target));
    if (options_->replace_translated || draft.empty() ||
        draft == TrimBlank(file_.Content(source)))
      return open;
    return absl::StrCat(EarlierVersionComment(draft), file_.Indent(target),
                        open);
  }

  // For a <trans-unit> or a <segment>.
  absl::Status AddPair(size_t pair) {
    const size_t source = file_.Child(pair, "source");
    if (source == XliffFile::kNone || IsBlank(file_.Content(source)))
      return absl::OkStatus();
    if (file_.IsTranslated(pair) && !options_->replace_translated) {
      ++document_->kept;
      return absl::OkStatus();
    }
    ++document_->to_do;
    MarkAsUnreviewed(pair);
    std::string name(file_.FullName(source));
    name.replace(name.size() - file_.Name(source).size(), std::string::npos,
                 "target");
    ParsedDocument::Slot slot;
    std::string open;
    if (const size_t target = file_.Child(pair, "target");
        target != XliffFile::kNone) {
      open = Reopen(target, source);
      name = file_.FullName(target);
      slot = {.begin = tag(target).begin, .end = tag(file_.Last(target)).end};
    } else {
      const size_t segmented = file_.Child(pair, "seg-source");
      const size_t before = segmented == XliffFile::kNone ? source : segmented;
      open = absl::StrCat(file_.Indent(source), "<", name, ">");
      slot.begin = slot.end = tag(file_.Last(before)).end;
    }
    Replacements hidden;
    std::string text = Hide(source, hidden);
    return AddString(
        *document_, file_.text().substr(slot.begin, slot.end - slot.begin),
        std::move(text), [open, name, hidden](const std::string& translation) {
          return absl::StrCat(open, absl::StrReplaceAll(translation, hidden),
                              "</", name, ">");
        });
  }

  ParsedDocument* document_;
  const DocumentOptions* options_;
  XliffFile file_;
};

}  // namespace

absl::Status FindXliffSlots(ParsedDocument& document,
                            const DocumentOptions& options) {
  document.markup = Markup::kXml;
  TD_ASSIGN_OR_RETURN(XliffFile file, XliffFile::Parse(document.text));
  return XliffReader(document, options, std::move(file)).Run();
}

}  // namespace tokendrop
