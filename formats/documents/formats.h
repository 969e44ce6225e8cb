#ifndef TOKENDROP_FORMATS_DOCUMENTS_FORMATS_H_
#define TOKENDROP_FORMATS_DOCUMENTS_FORMATS_H_

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "formats/documents/document.h"
#include "formats/documents/edits.h"

namespace tokendrop {

// What of a catalogue has one pair of languages: as a rule, all of it.
struct CataloguePart {
  // As it names them; empty if it does not.
  std::string source_language;
  std::string target_language;

  bool needs_language = false;      // Whether its format demands a target.
  bool holds_translations = false;  // Drafts and obsolete ones too; no copies.

  // Makes it name another target language.
  std::function<Edit(const std::string& label)> name;

  std::vector<Edit> without_translations;
  std::vector<Edit> without_copies;  // Of sources, that no state vouches for.
  std::vector<Edit> obsolete_as_drafts;
};

enum class CatalogueRole : uint8_t { kInput, kOutput, kBoth };

// A catalogue that names the target language, if that is known, and has no
// translation into another. Refuses one that is not to be made so.
absl::StatusOr<std::string> InTargetLanguage(const std::string& text,
                                             const CatalogueFormat& format,
                                             CatalogueRole role,
                                             const DocumentOptions& options);

struct Updated {
  std::string text;
  std::vector<std::string> conflicts;  // As in ParsedDocument.
};

struct CatalogueFormat {
  // The results have views into `text`.
  absl::StatusOr<std::vector<CataloguePart>> (*parts)(const std::string& text);

  // The entries of `fresh` with all that people have put into `old`.
  absl::StatusOr<Updated> (*update)(const std::string& fresh,
                                    const std::string& old);

  char before_region;  // In the code of a language.
};

absl::Status FindHtmlSlots(ParsedDocument& document,
                           const DocumentOptions& options);
absl::Status FindXliffSlots(ParsedDocument& document,
                            const DocumentOptions& options);
absl::Status FindPoSlots(ParsedDocument& document,
                         const DocumentOptions& options);
absl::Status FindSrtSlots(ParsedDocument& document,
                          const DocumentOptions& options);
absl::Status FindVttSlots(ParsedDocument& document,
                          const DocumentOptions& options);

absl::StatusOr<std::vector<CataloguePart>> PoParts(const std::string& text);
absl::StatusOr<Updated> UpdatePo(const std::string& fresh,
                                 const std::string& old);
inline constexpr CatalogueFormat kPoCatalogue = {PoParts, UpdatePo, '_'};

absl::StatusOr<std::vector<CataloguePart>> XliffParts(const std::string& text);
absl::StatusOr<Updated> UpdateXliff(const std::string& fresh,
                                    const std::string& old);
inline constexpr CatalogueFormat kXliffCatalogue = {XliffParts, UpdateXliff,
                                                    '-'};

// Every format, plain text first. A new one is a file in this folder, and a row
// here.
inline constexpr DocumentFormat kDocumentFormats[] = {
    {"text"},
    {"html", ".html .htm", FindHtmlSlots, /*is_escaped=*/true},
    {"xliff", ".xliff .xlf", FindXliffSlots, /*is_escaped=*/true,
     &kXliffCatalogue},
    {"po", ".po .pot", FindPoSlots, /*is_escaped=*/false, &kPoCatalogue},
    {"srt", ".srt", FindSrtSlots, /*is_escaped=*/true},
    {"vtt", ".vtt", FindVttSlots, /*is_escaped=*/true},
};

}  // namespace tokendrop

#endif  // TOKENDROP_FORMATS_DOCUMENTS_FORMATS_H_
