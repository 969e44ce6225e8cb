#include <algorithm>
#include <functional>
#include <ranges>

#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "formats/catalogues/po/plural_rule.h"
#include "formats/catalogues/po/po.h"
#include "formats/catalogues/po/po_header.h"

namespace tokendrop {
namespace {

// A fuzzy header is that of a template, and programs may ignore it.
void UnmarkHeader(const PoFile& file, std::vector<Edit>& edits) {
  const PoEntry* header = file.Header();
  if (header == nullptr || header->Flags() != std::vector<std::string>{"fuzzy"})
    return;
  const auto line =
      std::ranges::find(header->lines, PoLine::kFlags, &PoLine::kind);
  edits.push_back({{line->text.begin(), (line + 1)->text.begin()}, ""});
}

// A rule for plurals goes with the language, unless translations follow it.
std::vector<Edit> WithLanguage(const PoFile& file, const std::string& label,
                               bool is_emptied) {
  HeaderFields fields = {{"Language", label}};
  const std::optional<std::string> typed = HeaderField(file, kPluralField);
  if (typed && is_emptied && !label.empty()) {
    const std::optional<PluralRule> old = PluralRule::Parse(*typed);
    const PluralRule rule = PluralRule::Of(label);
    if (!old || old->form_of != rule.form_of)
      fields.emplace_back(kPluralField, rule.text);
  }
  std::vector<Edit> edits = SetHeaderFields(file, std::move(fields));
  if (!label.empty()) UnmarkHeader(file, edits);
  return edits;
}

Edit Emptied(const PoEntry& entry, std::string_view line_end) {
  Edit edit{entry.TextFrom(PoLine::kTranslation), "msgstr \"\""};
  if (entry.message.plural.empty()) return edit;
  edit.text.clear();
  for (size_t i = 0; i < entry.message.translations.size(); ++i)
    absl::StrAppend(&edit.text, i == 0 ? "" : line_end, "msgstr[", i, "] \"\"");
  return edit;
}

Edit MadeFuzzy(const PoEntry& entry, std::string_view line_end) {
  for (const auto& [kind, text] : std::views::reverse(entry.lines)) {
    if (kind == PoLine::kFlags) return {text.substr(text.size()), ", fuzzy"};
  }
  return {entry.TextFrom(PoLine::kFlags).substr(0, 0),
          absl::StrCat("#, fuzzy", line_end)};
}

}  // namespace

absl::StatusOr<std::vector<CataloguePart>> PoParts(const std::string& text) {
  TD_ASSIGN_OR_RETURN(const PoFile file, SplitPo(text));
  PoFile header{.text = file.text, .line_end = file.line_end};
  if (file.Header() != nullptr) header.entries = {*file.Header()};
  CataloguePart part{
      .target_language = HeaderField(file, "Language").value_or(""),
      .name = std::bind_front(WithLanguage, std::move(header))};
  const char* previous_end = text.data();
  for (const PoEntry& entry : file.entries) {
    const PoMessage& message = entry.message;
    const std::string_view last = entry.lines.back().text;
    const std::string_view whole(previous_end, last.data() + last.size());
    previous_end = whole.data() + whole.size();
    if (!message.is_obsolete)
      part.entries.emplace_back(entry.Name(), entry.TextFrom(PoLine::kKey));
    if (message.IsHeader() || !message.HasText()) continue;
    const bool is_copy =
        std::ranges::all_of(message.translations, [&](const std::string& form) {
          return form == message.singular || form == message.plural;
        });
    part.holds_translations = part.holds_translations || !is_copy;
    if (!message.is_obsolete) {
      part.without_translations.push_back(Emptied(entry, file.line_end));
      if (is_copy) part.without_copies.push_back(Emptied(entry, file.line_end));
      continue;
    }
    part.without_translations.push_back({whole, ""});
    if (!message.is_fuzzy)
      part.obsolete_as_drafts.push_back(MadeFuzzy(entry, file.line_end));
  }
  std::vector<CataloguePart> parts;
  parts.push_back(std::move(part));
  return parts;
}

}  // namespace tokendrop
