// First the file is put together, with the sources in the place of what is to
// be translated. Then its format makes slots of those. For Romanian:
//
//   input                     existing             put together
//   "open": "Open",           "open": "Deschide",  "open": "Deschide",
//   "n_one": "{{count}} day",                      "n_one": ["{{count}} day"],
//                                                  "n_few": ["{{count}} days"],
//   "n_other": "{{count}} days"                    "n_other": ["{{count}}
//   days"],
//                             "gone": "Plecat"     "gone": "Plecat"

#include "formats/catalogues/keyed.h"

#include <re2/re2.h>

#include <algorithm>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "base/detect_language.h"
#include "base/language.h"
#include "base/status.h"
#include "base/unicode.h"
#include "formats/catalogues/catalogue_language.h"
#include "text/tokens.h"

namespace tokendrop {
namespace {

using NodesByKey = std::unordered_map<std::string_view, const KeyedNode*>;

NodesByKey ChildrenByKey(const KeyedNode& group) {
  NodesByKey nodes;
  for (const KeyedNode& child : group.children) nodes[child.key] = &child;
  return nodes;
}

void CollectTexts(const KeyedNode& node, std::vector<std::string_view>& texts) {
  if (node.kind == KeyedNode::kText) texts.push_back(node.value);
  for (const KeyedNode& child : node.children) CollectTexts(child, texts);
}

// An entry that the translation is to have.
struct WantedEntry {
  const KeyedNode* node = nullptr;  // In the input.
  std::string key;
  std::string category;  // Only for a form that the input lacks.
  CountedSource source;  // For a text.
};

// Gives each form of a plural its number, and adds those that are missing.
class PluralCompleter {
 public:
  explicit PluralCompleter(const DocumentOptions& options) {
    const std::string source =
        options.source_language.empty() ? "en" : options.source_language;
    const std::string& target =
        options.target_language.empty() ? source : options.target_language;
    cardinals_ = PluralFormsOf(target);
    ordinals_ = PluralFormsOf(target, /*of_ordinals=*/true);
    source_cardinals_ = PluralFormsOf(source);
    source_ordinals_ = PluralFormsOf(source, /*of_ordinals=*/true);
  }

  std::vector<WantedEntry> WantedIn(const KeyedNode& group) const {
    const NodesByKey siblings = ChildrenByKey(group);
    std::vector<WantedEntry> wanted;
    for (const KeyedNode& node : group.children) {
      const std::string stem(absl::StripSuffix(node.key, node.category));
      const auto other = siblings.find(stem + "other");
      if (node.category.empty() || other == siblings.end()) {
        wanted.push_back(Plainly(node));
        continue;
      }
      const bool is_ordinal = stem.ends_with("ordinal_");
      for (const PluralForm& form : is_ordinal ? ordinals_ : cardinals_) {
        // One that the source could have had was left out on purpose.
        if (&node != other->second || siblings.contains(stem + form.category) ||
            std::ranges::count(
                is_ordinal ? source_ordinals_ : source_cardinals_,
                form.category, &PluralForm::category) > 0)
          continue;
        wanted.push_back({&node,
                          stem + form.category,
                          form.category,
                          {std::string(node.value), form.example}});
      }
      wanted.push_back({.node = &node,
                        .key = node.key,
                        .source = SourceOf(node, *other->second, is_ordinal)});
    }
    return wanted;
  }

  static WantedEntry Plainly(const KeyedNode& node) {
    WantedEntry entry{.node = &node, .key = node.key};
    if (node.kind == KeyedNode::kText) entry.source.text = node.value;
    return entry;
  }

 private:
  // An ordinal such as "{{count}}nd" only reads well with its own numbers.
  CountedSource SourceOf(const KeyedNode& node, const KeyedNode& other,
                         bool is_ordinal) const {
    const auto& forms = is_ordinal ? source_ordinals_ : cardinals_;
    const auto form =
        std::ranges::find(forms, node.category, &PluralForm::category);
    CountedSource own{std::string(node.value)};
    if (form == forms.end()) return own;
    if (node.category == "one" && !is_ordinal && other.kind == KeyedNode::kText)
      return SourceFor(*form, node.value, other.value);
    own.count = form->other_example.value_or(form->example);
    return own;
  }

  std::vector<PluralForm> cardinals_;
  std::vector<PluralForm> ordinals_;
  std::vector<PluralForm> source_cardinals_;
  std::vector<PluralForm> source_ordinals_;
};

class KeyedMerge {
 public:
  KeyedMerge(const DocumentText& input, const KeyedFile& source,
             const CatalogueFormat& format, const DocumentOptions& options)
      : input_(input.text),
        source_(&source),
        separator_(format.keyed->separator),
        options_(&options),
        label_(LabelOf(options.target_language, format)),
        plurals_(options) {
    for (size_t at = input_.find_first_of("\r\n"); at != std::string_view::npos;
         at = input_.find_first_of("\r\n", at + 1)) {
      if (!input_.substr(at).starts_with("\r\n")) line_ends_.push_back(at);
    }
  }

  void MakeNew() {
    const std::string_view root = source_->root.whole;
    Copy({input_.begin(), root.begin()});
    AddNew(PluralCompleter::Plainly(source_->root), "");
    Copy({root.end(), input_.end()});
  }

  // Unless `old` holds translations, it is a copy of an input and vouches for
  // none of its values.
  void Update(std::string_view text, const KeyedFile& old,
              bool holds_translations) {
    keeps_copies_ = holds_translations;
    if (LineEndOf(text) != LineEndOf(input_))
      new_line_ends_ = {{LineEndOf(input_), LineEndOf(text)}};
    text_.append(text.begin(), old.root.whole.begin());
    if (!holds_translations && !label_.empty() &&
        !IsSameLanguage(std::string(old.language), label_))
      old_label_ = old.language;
    Merge(PluralCompleter::Plainly(source_->root), old.root, "");
    text_.append(old.root.whole.end(), text.end());
  }

  // The tasks have views into the text of `document`.
  absl::StatusOr<std::vector<KeyedTask>> Finish(ParsedDocument& document) {
    if (text_.size() > kMaxTextBytes) {
      return Invalid("with its new plural forms, it would exceed the limit of ",
                     kMaxTextBytes >> 20, " MiB; split it");
    }
    document.text = std::move(text_);
    document.warnings = std::move(warnings_);
    document.kept = kept_;
    document.to_do = std::ssize(tasks_);
    const std::string_view text = document.text;
    std::vector<KeyedTask> tasks;
    tasks.reserve(tasks_.size());
    for (Task& task : tasks_)
      tasks.push_back({text.substr(task.at, task.size), std::move(task.about)});
    return tasks;
  }

 private:
  static constexpr size_t kMaxTextBytes = 3 * kMaxDocumentTextBytes;

  struct Task {
    size_t at = 0;
    size_t size = 0;
    EntryText about;
  };

  static std::string_view LineEndOf(std::string_view text) {
    if (absl::StrContains(text, "\r\n")) return "\r\n";
    return absl::StrContains(text, '\r') && !absl::StrContains(text, '\n')
               ? "\r"
               : "\n";
  }

  int64_t LineOf(const KeyedNode& node) const {
    return 1 +
           std::ranges::lower_bound(line_ends_, OffsetOf(node.value, input_)) -
           line_ends_.begin();
  }

  // Appends `part` of a file whose language is named at `label`.
  void Append(std::string_view part, std::string_view label) {
    if (label.data() == nullptr || label.begin() < part.begin() ||
        label.end() > part.end() || label.begin() == part.end()) {
      text_ += part;
      return;
    }
    absl::StrAppend(&text_, std::string_view(part.begin(), label.begin()),
                    label_, std::string_view(label.end(), part.end()));
  }

  // Appends a part of the input.
  void Copy(std::string_view part) {
    const size_t start = text_.size();
    Append(part, source_->language);
    if (new_line_ends_.empty()) return;
    const std::string changed =
        absl::StrReplaceAll(text_.substr(start), new_line_ends_);
    text_.resize(start);
    text_ += changed;
  }

  // Appends a part of the existing file.
  void Keep(std::string_view part) { Append(part, old_label_); }

  void AddNew(const WantedEntry& wanted, const std::string& name) {
    if (text_.size() > kMaxTextBytes) return;
    const KeyedNode& node = *wanted.node;
    const char* at = node.whole.begin();
    if (!wanted.category.empty()) {
      Copy({at, node.category.begin()});
      text_ += wanted.category;
      at = node.category.end();
    }
    if (node.kind == KeyedNode::kText) {
      Copy({at, node.value.begin()});
      tasks_.push_back({text_.size(),
                        wanted.source.text.size(),
                        {name, LineOf(node), wanted.source.count}});
      text_ += wanted.source.text;
      at = node.value.end();
    }
    for (const WantedEntry& child : plurals_.WantedIn(node)) {
      Copy({at, child.node->whole.begin()});
      AddNew(child, InnerName(name, ".", child.key));
      at = child.node->whole.end();
      if (child.category.empty()) continue;
      // The form that it was made from comes next.
      text_ += separator_;
      Copy(child.node->lead);
      at = child.node->whole.begin();
    }
    Copy({at, node.whole.end()});
  }

  static bool HasChildren(const KeyedNode& node) {
    return node.kind == KeyedNode::kGroup || node.kind == KeyedNode::kList;
  }

  bool IsToBeReplaced(const KeyedNode& node, const KeyedNode& old) const {
    if (HasChildren(old)) {
      return HasChildren(node) && !node.children.empty() &&
             (IsBlank(old.value) ||
              (node.kind == KeyedNode::kList && old.kind == node.kind &&
               (options_->replace_translated || !keeps_copies_) &&
               old.children.size() != node.children.size()));
    }
    if (old.is_gap) return node.kind == KeyedNode::kText || HasChildren(node);
    return node.kind == KeyedNode::kText && old.kind != KeyedNode::kFixedText &&
           (options_->replace_translated ||
            (old.kind == KeyedNode::kText && !keeps_copies_));
  }

  // Why the two cannot be brought into step. Empty if they can, or need not be.
  static std::string_view Mismatch(const KeyedNode& node,
                                   const KeyedNode& old) {
    if (node.kind != old.kind && (HasChildren(node) || HasChildren(old)))
      return "is another kind of entry";
    if (node.kind == KeyedNode::kList &&
        node.children.size() != old.children.size())
      return "has another number of items";
    if (node.kind == KeyedNode::kFixedText && old.kind == node.kind &&
        node.value != old.value)
      return "differs, though it is not to be translated";
    return "";
  }

  void Merge(const WantedEntry& wanted, const KeyedNode& old,
             const std::string& name) {
    const KeyedNode& node = *wanted.node;
    if (IsToBeReplaced(node, old)) return AddNew(wanted, name);
    if (const std::string_view why = Mismatch(node, old); !why.empty()) {
      warnings_.push_back(
          {.kind = "conflict",
           .line = LineOf(node),
           .entry = name,
           .message = absl::StrCat("in the existing translation it ", why,
                                   "; it stays, so mend or remove it there")});
    } else if (HasChildren(node)) {
      return MergeChildren(node, old, name);
    }
    if (node.kind == KeyedNode::kText) ++kept_;
    Keep(old.whole);
  }

  // A new entry follows the nearest entry before it that both files have.
  void MergeChildren(const KeyedNode& node, const KeyedNode& old,
                     const std::string& name) {
    const std::vector<WantedEntry> wanted = plurals_.WantedIn(node);
    const NodesByKey known = ChildrenByKey(old);
    std::unordered_map<const KeyedNode*, const WantedEntry*> partners;
    std::unordered_map<const KeyedNode*, std::vector<const WantedEntry*>> after;
    const KeyedNode* previous = nullptr;
    for (const WantedEntry& entry : wanted) {
      if (const auto found = known.find(entry.key); found != known.end()) {
        partners[previous = found->second] = &entry;
      } else if (entry.node->kind <= KeyedNode::kData &&
                 (entry.node->describes.empty() ||
                  !known.contains(entry.node->describes))) {
        after[previous].push_back(&entry);
      }
    }
    const auto add = [&](const WantedEntry* entry) {
      AddNew(*entry, InnerName(name, ".", entry->key));
    };
    const KeyedNode* first =
        old.children.empty() ? nullptr : old.children.data();
    const char* at =
        first == nullptr ? old.value.begin() : first->whole.begin();
    Keep({old.whole.begin(), at});
    for (const WantedEntry* entry : after[nullptr]) {
      if (first == nullptr) Copy(entry->node->lead);
      add(entry);
      if (first != nullptr) absl::StrAppend(&text_, separator_, first->lead);
    }
    for (const KeyedNode& child : old.children) {
      Keep({at, child.whole.begin()});
      at = child.whole.end();
      const auto partner = partners.find(&child);
      if (partner == partners.end()) {
        Keep(child.whole);
        continue;
      }
      Merge(*partner->second, child, InnerName(name, ".", child.key));
      for (const WantedEntry* entry : after[&child]) {
        absl::StrAppend(&text_, separator_, child.lead);
        add(entry);
      }
    }
    Keep({at, old.whole.end()});
  }

  std::string_view input_;
  const KeyedFile* source_;
  std::string_view separator_;
  const DocumentOptions* options_;
  std::string label_;
  PluralCompleter plurals_;
  std::vector<size_t> line_ends_;  // Of the input.

  // Of an update.
  bool keeps_copies_ = false;
  std::string_view old_label_;  // Null unless it is to change.
  std::vector<std::pair<std::string_view, std::string_view>> new_line_ends_;

  std::string text_;
  std::vector<Task> tasks_;
  std::vector<DocumentWarning> warnings_;
  int kept_ = 0;
};

// The values of `old` that are no source's, without their codes.
std::vector<std::string> TranslationsIn(const KeyedFile& old,
                                        const KeyedFile& source) {
  static const RE2 kCode(R"(<[^<>]*>|\{[^{}]*\}|[%$]\S+)");
  std::vector<std::string_view> texts;
  CollectTexts(source.root, texts);
  const std::unordered_set<std::string_view> sources(texts.begin(),
                                                     texts.end());
  texts.clear();
  CollectTexts(old.root, texts);
  std::vector<std::string> translations;
  for (const std::string_view text : texts) {
    if (!sources.contains(text))
      RE2::GlobalReplace(&translations.emplace_back(text), kCode, " ");
  }
  return translations;
}

// Most of these files do not name their language, so their words must tell.
// Words in the sources' language may be older sources, left untranslated.
absl::Status CheckLanguageOf(const KeyedFile& old,
                             const std::vector<std::string>& translations,
                             const DocumentOptions& options) {
  const std::string& target = options.target_language;
  if (target.empty() || translations.empty()) return absl::OkStatus();
  std::string language(old.language);
  if (language.empty()) {
    language = OtherLanguageOf(translations, target);
    const std::string source = PrimaryLanguage(options.source_language);
    if (language == (source.empty() ? "en" : source)) language.clear();
  }
  if (language.empty() || IsSameLanguage(language, target))
    return absl::OkStatus();
  return MixesLanguages(language, /*holds_any=*/true, options);
}

absl::Status MergeWith(const DocumentText& existing, const KeyedFile& source,
                       const KeyedFormat& format,
                       const DocumentOptions& options, KeyedMerge& merge) {
  TD_ASSIGN_OR_RETURN(const KeyedFile old, format.read(existing.text));
  const std::vector<std::string> translations = TranslationsIn(old, source);
  TD_RETURN_IF_ERROR(CheckLanguageOf(old, translations, options));
  merge.Update(existing.text, old, !translations.empty());
  return absl::OkStatus();
}

absl::StatusOr<KeyedFile> ReadSource(const DocumentText& input,
                                     const CatalogueFormat& format,
                                     const DocumentOptions& options) {
  if (options.is_in_place) {
    return Invalid(
        "it holds only sources, which their translations would replace; write "
        "elsewhere");
  }
  TD_ASSIGN_OR_RETURN(KeyedFile source, format.keyed->read(input.text));
  TD_RETURN_IF_ERROR(
      CheckSourceLanguage(std::string(source.language), options));
  if (source.language.data() != nullptr &&
      LabelOf(options.target_language, format).empty())
    return LacksTargetLanguage();
  return source;
}

}  // namespace

absl::StatusOr<ParsedDocument> ParseKeyed(const DocumentText& input,
                                          const DocumentText* existing,
                                          const CatalogueFormat& format,
                                          const DocumentOptions& options) {
  TD_ASSIGN_OR_RETURN(const KeyedFile source,
                      About(input.name, ReadSource(input, format, options)));
  KeyedMerge merge(input, source, format, options);
  if (existing == nullptr) {
    merge.MakeNew();
  } else {
    TD_RETURN_IF_ERROR(
        About("cannot update the output: " + existing->name,
              MergeWith(*existing, source, *format.keyed, options, merge)));
  }
  ParsedDocument document{
      .has_mark = (existing == nullptr ? input : *existing).has_mark,
      .call = options.call};
  TD_ASSIGN_OR_RETURN(std::vector<KeyedTask> tasks,
                      About(input.name, merge.Finish(document)));
  TD_RETURN_IF_ERROR(About(
      input.name,
      format.keyed->add_slots(document, input, std::move(tasks), options)));
  return document;
}

std::string_view LeadAtEnd(std::string_view before) {
  constexpr size_t kLongestLead = 200;
  std::string_view lead = before.substr(before.find_last_not_of(" \t") + 1);
  const std::string_view line(before.begin(), lead.begin());
  if (line.ends_with('\n') || line.ends_with('\r'))
    lead = before.substr(line.size() - (line.ends_with("\r\n") ? 2 : 1));
  return lead.size() > kLongestLead ? lead.substr(lead.size()) : lead;
}

}  // namespace tokendrop
