#ifndef TOKENDROP_FORMATS_CATALOGUES_CATALOGUE_LANGUAGE_H_
#define TOKENDROP_FORMATS_CATALOGUES_CATALOGUE_LANGUAGE_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "formats/catalogues/catalogue.h"

namespace tokendrop {

// The parts of a PO or XLIFF file. A template's stand-in for a language is
// none.
absl::StatusOr<std::vector<CataloguePart>> PartsOf(
    const std::string& text, const CatalogueFormat& format);

// As RequestedLanguage.
std::string LanguageAskedBy(const std::vector<CataloguePart>& parts,
                            const DocumentOptions& options);

enum class CatalogueRole : uint8_t { kInput, kOutput, kBoth };

// A catalogue that names the target language, if that is known, and has no
// translation into another. Refuses one that is not to be made so.
absl::StatusOr<std::string> InTargetLanguage(
    const std::string& text, const std::vector<CataloguePart>& parts,
    const CatalogueFormat& format, CatalogueRole role,
    const DocumentOptions& options);

// The code to write for the language `name`. Empty if it is unknown.
std::string LabelOf(const std::string& name, const CatalogueFormat& format);

// Two regions are two languages, but a language is that of each of its regions.
bool IsSameLanguage(const std::string& label, const std::string& language);

// Refuses sources that are said to be in another language than the model reads.
absl::Status CheckSourceLanguage(const std::string& label,
                                 const DocumentOptions& options);

// The errors for a file that would mix two languages, or could name none.
absl::Status MixesLanguages(const std::string& language, bool holds_any,
                            const DocumentOptions& options);
absl::Status LacksTargetLanguage();

}  // namespace tokendrop

#endif  // TOKENDROP_FORMATS_CATALOGUES_CATALOGUE_LANGUAGE_H_
