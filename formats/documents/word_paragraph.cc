#include "formats/documents/word_paragraph.h"

#include <algorithm>
#include <map>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "base/status.h"
#include "base/unicode.h"
#include "formats/documents/word_runs.h"
#include "text/markup.h"
#include "text/tokens.h"

namespace tokendrop {

std::string_view WordXml::Name(size_t element) const {
  std::string_view name = file.FullName(element);
  return absl::ConsumePrefix(&name, prefix) ? name : "";
}

std::string_view WordXml::Attribute(size_t element,
                                    std::string_view name) const {
  return file.Attribute(element,
                        absl::StrCat(prefix.empty() ? "w:" : prefix, name));
}

// Turns the looks of a paragraph's items into pairs.
class WordMessageMaker {
 public:
  WordMessageMaker(const std::vector<WordItem>& items, WordParagraph& paragraph)
      : items_(&items), meanings_(&paragraph.meanings_) {
    FindUsualLooks();
    meanings_->push_back({.look = LookOf(usual_[kParagraph])});
  }

  std::vector<Part> Run() && {
    std::vector<std::pair<int, const WordItem*>> open = {
        {0, usual_[kParagraph]}};
    for (size_t i = 0; i < items_->size(); ++i) {
      const WordItem& item = (*items_)[i];
      if (item.kind == Part::kText) {
        AddText(item, open.back().second);
        continue;
      }
      const bool is_half =
          item.kind == Part::kOpen || item.kind == Part::kClose;
      if (is_half || item.kind == Part::kBreak) CloseLook();
      if (item.kind == Part::kClose && open.size() > 1) {
        (*meanings_)[open.back().first].closing = item.atoms;
        parts_.push_back({.kind = Part::kClose, .id = open.back().first});
        open.pop_back();
        continue;
      }
      const int id = AddCode(item.kind, {item.atoms, {}, LookOf(usual_[i])});
      parts_.back().is_link = item.is_link && item.kind == Part::kOpen;
      if (item.kind != Part::kBreak) parts_.back().text = item.text;
      if (item.kind == Part::kOpen) open.emplace_back(id, usual_[i]);
    }
    CloseLook();
    return std::move(parts_);
  }

 private:
  static constexpr size_t kParagraph = -1;

  static std::string_view LookOf(const WordItem* text) {
    return text == nullptr ? "" : text->atoms[0].look;
  }

  // Emphasis adds properties, so the usual look is the one with the fewest.
  // Among equals it is that of the longest run.
  void FindUsualLooks() {
    const auto rank = [](const WordItem& item) {
      return std::tuple(IsBlank(item.text), !HasLetter(item.text),
                        item.properties.first, -std::ssize(item.text));
    };
    std::vector<size_t> open = {kParagraph};
    for (size_t i = 0; i < items_->size(); ++i) {
      const WordItem& item = (*items_)[i];
      if (item.kind == Part::kOpen) open.push_back(i);
      if (item.kind == Part::kClose && open.size() > 1) open.pop_back();
      if (item.kind != Part::kText) continue;
      auto& best = ranks_[open.back()];
      const WordItem*& usual = usual_[open.back()];
      if (const auto own = rank(item); usual == nullptr || own < best) {
        usual = &item;
        best = own;
      }
    }
  }

  int AddCode(Part::Kind kind, WordParagraph::Meaning meaning) {
    const int id = static_cast<int>(meanings_->size());
    meanings_->push_back(std::move(meaning));
    parts_.push_back({.kind = kind, .id = id});
    return id;
  }

  // A space has no look of its own.
  void AddText(const WordItem& item, const WordItem* usual) {
    const bool is_blank = IsBlank(item.text);
    if (!is_blank &&
        (look_ == nullptr || look_->properties != item.properties)) {
      CloseLook();
      if (item.properties != usual->properties) {
        look_ = &item;
        look_id_ = AddCode(Part::kOpen, {.look = LookOf(look_)});
      }
    }
    const bool would_leave_look = is_blank && look_end_ == parts_.size();
    if (parts_.empty() || parts_.back().kind != Part::kText || would_leave_look)
      parts_.emplace_back();
    parts_.back().text += item.text;
    if (!is_blank && look_ != nullptr) look_end_ = parts_.size();
  }

  void CloseLook() {
    if (std::exchange(look_, nullptr) == nullptr) return;
    parts_.insert(parts_.begin() + std::exchange(look_end_, 0),
                  {.kind = Part::kClose, .id = look_id_});
  }

  const std::vector<WordItem>* items_;
  std::vector<WordParagraph::Meaning>* meanings_;

  // For the paragraph, and for each pair by its first item.
  std::map<size_t, const WordItem*> usual_;
  std::map<size_t, std::tuple<bool, bool, size_t, ptrdiff_t>> ranks_;

  std::vector<Part> parts_;
  const WordItem* look_ = nullptr;  // The text that opened the open pair.
  int look_id_ = 0;
  size_t look_end_ = 0;  // The part after its last text.
};

namespace {

class RunWriter {
 public:
  RunWriter(std::string_view prefix, const WordParagraph::Copy& copy)
      : prefix_(prefix), copy_(&copy) {}

  void AddText(std::string_view look, std::string_view text) {
    if (text.empty()) return;
    if (look.data() != text_look_.data()) FlushText();
    text_look_ = look;
    text_ += text;
  }

  void Add(const std::vector<WordParagraph::Atom>& atoms) {
    for (const auto& [look, xml] : atoms) {
      FlushText();
      written_ += look.empty() ? (*copy_)(xml) : InRun(look, (*copy_)(xml));
    }
  }

  std::string Finish() {
    FlushText();
    return std::move(written_);
  }

 private:
  std::string InRun(std::string_view look, std::string_view content) const {
    return absl::StrCat(
        look.empty() ? absl::StrCat("<", prefix_, "r>") : (*copy_)(look),
        content, "</", prefix_, "r>");
  }

  void FlushText() {
    if (text_.empty()) return;
    // XML has no way to write most control codes.
    std::string text = EscapeText(std::exchange(text_, {}));
    std::ranges::replace_if(
        text, [](char c) { return c >= 0 && c < ' ' && c != '\t'; }, ' ');
    absl::StrReplaceAll({{"\ufffe", ""}, {"\uffff", ""}}, &text);
    written_ += InRun(text_look_,
                      absl::StrCat("<", prefix_, "t xml:space=\"preserve\">",
                                   text, "</", prefix_, "t>"));
  }

  std::string_view prefix_;
  const WordParagraph::Copy* copy_;
  std::string written_;
  std::string text_;
  std::string_view text_look_;
};

}  // namespace

absl::StatusOr<WordParagraph> WordParagraph::Read(const WordXml& xml,
                                                  size_t element,
                                                  Message& message) {
  TD_ASSIGN_OR_RETURN(const std::vector<WordItem> items,
                      ReadWordItems(xml, element));
  WordParagraph paragraph;
  paragraph.prefix_ = xml.prefix;
  paragraph.content_ = xml.file.Content(element);
  const size_t properties = xml.file.Child(element, "pPr");
  if (properties != XmlFile::kNone) {
    // Runs before the properties would be written twice.
    if (xml.file.Children(element)[0] != properties) return paragraph;
    paragraph.content_ = {xml.file.Whole(properties).end(),
                          paragraph.content_.end()};
  }
  for (const WordItem& item : items) {
    for (const Atom& atom : item.atoms)
      paragraph.longest_look_ =
          std::max(paragraph.longest_look_, atom.look.size());
  }
  message = {.parts = WordMessageMaker(items, paragraph).Run(), .flows = true};
  return paragraph;
}

std::optional<std::string> WordParagraph::Write(const Message& translation,
                                                const Copy& copy) const {
  RunWriter writer(prefix_, copy);
  std::vector<int> open = {0};
  for (const Part& part : translation.parts) {
    if (part.kind == Part::kText) {
      writer.AddText(meanings_[open.back()].look, part.text);
    } else if (part.kind != Part::kClose) {
      writer.Add(meanings_[part.id].atoms);
      if (part.kind == Part::kOpen) open.push_back(part.id);
    } else if (open.back() == part.id) {
      writer.Add(meanings_[part.id].closing);
      open.pop_back();
    } else {
      return std::nullopt;
    }
  }
  if (open.size() > 1) return std::nullopt;
  return writer.Finish();
}

}  // namespace tokendrop
