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

absl::Status FindTextSlots(ParsedDocument& document,
                           const DocumentOptions& options);
absl::Status FindHtmlSlots(ParsedDocument& document,
                           const DocumentOptions& options);
absl::Status FindSrtSlots(ParsedDocument& document,
                          const DocumentOptions& options);
absl::Status FindVttSlots(ParsedDocument& document,
                          const DocumentOptions& options);
absl::Status FindMarkdownSlots(ParsedDocument& document,
                               const DocumentOptions& options);
absl::Status FindDocxSlots(ParsedDocument& document,
                           const DocumentOptions& options);

// These are in formats/catalogues, as are ParseUpdate and RequestedLanguage.
extern const CatalogueFormat kPoCatalogue;
extern const CatalogueFormat kXliffCatalogue;
extern const CatalogueFormat kJsonCatalogue;
extern const CatalogueFormat kAndroidCatalogue;
absl::StatusOr<ParsedDocument> ParseCatalogue(const DocumentText& input,
                                              const CatalogueFormat& format,
                                              const DocumentOptions& options);

// Every format, plain text first. A new one is a file in this folder, and a row
// here.
inline constexpr DocumentFormat kDocumentFormats[] = {
    {"text", ".txt .text", FindTextSlots},
    {"html", ".html .htm .xhtml", FindHtmlSlots},
    {"xliff", ".xliff .xlf", nullptr, DocumentFormat::kDeclared,
     &kXliffCatalogue},
    {"po", ".po .pot", nullptr, DocumentFormat::kDeclared, &kPoCatalogue},
    {"json", ".json .arb", nullptr, DocumentFormat::kText, &kJsonCatalogue},
    {"android", "strings.xml plurals.xml arrays.xml", nullptr,
     DocumentFormat::kDeclared, &kAndroidCatalogue},
    {"srt", ".srt", FindSrtSlots},
    {"vtt", ".vtt", FindVttSlots},
    {"markdown", ".md .markdown", FindMarkdownSlots},
    {"docx", ".docx .docm .dotx", FindDocxSlots, DocumentFormat::kPacked},
};

}  // namespace tokendrop

#endif  // TOKENDROP_FORMATS_DOCUMENTS_FORMATS_H_
