#include <re2/re2.h>

#include <algorithm>

#include "formats/catalogues/po/po_entries.h"
#include "formats/documents/formats.h"
#include "text/tokens.h"

namespace tokendrop {
namespace {

// A person may have written the draft that the last slot replaces.
void KeepDraft(const std::string& draft, const PoEntry& entry,
               std::string_view line_end, ParsedDocument& document) {
  const std::string comment = EarlierTranslationComment(draft);
  if (std::ranges::count(entry.lines, comment, &PoLine::text) > 0) return;
  document.AddSlot(entry.TextFrom(PoLine::kFromSource).substr(0, 0),
                   [draft, line = absl::StrCat(comment, line_end),
                    index = document.pieces.size() -
                            1](absl::Span<ParsedDocument::Piece> pieces) {
                     return WriteMessage(pieces[index].message) == draft ? ""
                                                                         : line;
                   });
}

// Each msgstr is replaced where it stands.
absl::Status AddEntry(const PoEntry& entry, std::string_view line_end,
                      const DocumentOptions& options,
                      ParsedDocument& document) {
  static const RE2 kTranslation(
      R"re(msgstr\s*(?:\[\s*\d+\s*\])?[ \t]*((?:\s*"(?:[^"\\\n]|\\.)*")+))re");
  const PoMessage& message = entry.message;
  const size_t forms = message.translations.size();
  const size_t slots_before = document.slots.size();
  std::string_view rest = entry.TextFrom(PoLine::kTranslation);
  for (size_t i = 0; i < forms; ++i) {
    std::string_view strings;
    if (!RE2::FindAndConsume(&rest, kTranslation, &strings))
      return Invalid(
          "each msgstr must start a line; write it anew with msgcat");
    const std::string& old = message.translations[i];
    if (!old.empty() && !message.is_fuzzy && !options.replace_translated)
      continue;
    const bool is_singular = message.plural.empty() || (i == 0 && forms > 1);
    TD_RETURN_IF_ERROR(
        AddString(document, strings,
                  is_singular ? message.singular : message.plural, Quoted));
    if (!old.empty() && !options.replace_translated)
      KeepDraft(old, entry, line_end, document);
  }
  ++(document.slots.size() == slots_before ? document.kept : document.to_do);
  return absl::OkStatus();
}

}  // namespace

absl::Status FindPoSlots(ParsedDocument& document,
                         const DocumentOptions& options) {
  document.has_mark = false;  // gettext refuses one.
  TD_ASSIGN_OR_RETURN(const PoFile file, SplitPo(document.text));
  for (const PoEntry& entry : file.entries) {
    if (entry.message.singular.empty() || entry.message.is_obsolete) continue;
    TD_RETURN_IF_ERROR(AddEntry(entry, file.line_end, options, document));
  }
  return absl::OkStatus();
}

}  // namespace tokendrop
