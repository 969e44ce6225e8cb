#ifndef TOKENDROP_FORMATS_DOCUMENTS_FORMATS_H_
#define TOKENDROP_FORMATS_DOCUMENTS_FORMATS_H_

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "formats/documents/document.h"
#include "formats/documents/edits.h"
#include "text/message/by_markup.h"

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

// A piece whose `source` is a string in the document's `markup`.
inline absl::Status AddString(
    ParsedDocument& document, std::string_view part, std::string source,
    std::function<std::string(const std::string&)> write) {
  TD_ASSIGN_OR_RETURN(Message message, ParseMarkup(source, document.markup));
  TD_ASSIGN_OR_RETURN(const size_t index,
                      document.AddPiece({.message = std::move(message),
                                         .line = document.LineOf(part)}));
  document.AddSlot(part, [index, write = std::move(write)](
                             absl::Span<ParsedDocument::Piece> pieces) {
    return write(WriteMessage(pieces[index].message));
  });
  return absl::OkStatus();
}

absl::Status FindTextSlots(ParsedDocument& document,
                           const DocumentOptions& options);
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
absl::Status FindMarkdownSlots(ParsedDocument& document,
                               const DocumentOptions& options);
absl::Status FindDocxSlots(ParsedDocument& document,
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
    {"text", ".txt .text", FindTextSlots},
    {"html", ".html .htm .xhtml", FindHtmlSlots},
    {"xliff", ".xliff .xlf", FindXliffSlots, DocumentFormat::kDeclared,
     &kXliffCatalogue},
    {"po", ".po .pot", FindPoSlots, DocumentFormat::kDeclared, &kPoCatalogue},
    {"srt", ".srt", FindSrtSlots},
    {"vtt", ".vtt", FindVttSlots},
    {"markdown", ".md .markdown", FindMarkdownSlots},
    {"docx", ".docx .docm .dotx", FindDocxSlots, DocumentFormat::kPacked},
};

}  // namespace tokendrop

#endif  // TOKENDROP_FORMATS_DOCUMENTS_FORMATS_H_
