#include <re2/re2.h>

#include <algorithm>
#include <ranges>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "formats/catalogues/po/po_entries.h"
#include "formats/documents/formats.h"

namespace tokendrop {
namespace {

void FindLanguage(const std::string& text, const PoFile& file,
                  CataloguePart& part) {
  // The value may go on in the next string.
  static const RE2 kField(R"re((?:"|\\n)Language:((?:[^\\"]|"\s*")*))re");
  static const RE2 kSeam(R"re("\s*")re");
  const std::string_view end = file.line_end;
  const PoEntry* header = file.Header();
  std::string_view place = std::string_view(text).substr(0, 0);
  std::string before = " ";
  std::string after;
  if (header == nullptr) {
    before =
        absl::StrCat("msgid \"\"", end, "msgstr \"\"", end, "\"Language: ");
    after = absl::StrCat(R"(\n")", end,
                         R"("Content-Type: text/plain; charset=UTF-8\n")", end,
                         text.starts_with(end) ? "" : end);
  } else if (const std::string_view fields =
                 header->TextFrom(PoLine::kTranslation);
             RE2::PartialMatch(fields, kField, &place)) {
    part.target_language = place;
    RE2::GlobalReplace(&part.target_language, kSeam, "");
    absl::StripAsciiWhitespace(&part.target_language);
  } else {
    const std::string& value = header->message.translations[0];
    place = fields.substr(fields.size());
    before = absl::StrCat(end, "\"",
                          value.empty() || value.ends_with('\n') ? "" : "\\n",
                          "Language: ");
    after = R"(\n")";
  }
  part.name = [place, before, after](const std::string& label) {
    return Edit{place, absl::StrCat(before, label, after)};
  };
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
  CataloguePart part;
  FindLanguage(text, file, part);
  const char* previous_end = text.data();
  for (const PoEntry& entry : file.entries) {
    const PoMessage& message = entry.message;
    const std::string_view last = entry.lines.back().text;
    const std::string_view whole(previous_end, last.data() + last.size());
    previous_end = whole.data() + whole.size();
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
  return std::vector{std::move(part)};
}

}  // namespace tokendrop
