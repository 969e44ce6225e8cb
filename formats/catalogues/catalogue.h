#ifndef TOKENDROP_FORMATS_CATALOGUES_CATALOGUE_H_
#define TOKENDROP_FORMATS_CATALOGUES_CATALOGUE_H_

#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "formats/documents/document.h"
#include "formats/documents/edits.h"

// A catalogue holds an app's messages. PO and XLIFF hold each source with its
// translation. JSON and Android have a file for each language, whose entries
// are paired by their keys.
namespace tokendrop {

// What of a PO or XLIFF file has one pair of languages: as a rule, all of it.
struct CataloguePart {
  // As it names them; empty if it does not.
  std::string source_language;
  std::string target_language;

  bool needs_language = false;      // Whether its format demands a target.
  bool holds_translations = false;  // Drafts and obsolete ones too; no copies.

  // Makes it name another target language. `is_emptied` if it will then hold no
  // translation.
  std::function<std::vector<Edit>(const std::string& label, bool is_emptied)>
      name;

  std::vector<Edit> without_translations;
  std::vector<Edit> without_copies;  // Of sources, that no state vouches for.
  std::vector<Edit> obsolete_as_drafts;

  // What a warning calls each entry, and where that stands.
  std::vector<std::pair<std::string, std::string_view>> entries;
};

struct Updated {
  std::string text;
  std::vector<std::string> conflicts;  // As in ParsedDocument.
};

struct KeyedFormat;

struct CatalogueFormat {
  char before_region = '-';  // In the code of a language.

  // Only for a format with a file for each language, which has no more.
  const KeyedFormat* keyed = nullptr;

  // The results have views into `text`.
  absl::StatusOr<std::vector<CataloguePart>> (*parts)(const std::string& text) =
      nullptr;

  // The entries of `fresh` with all that people have put into `old`.
  absl::StatusOr<Updated> (*update)(const std::string& fresh,
                                    const std::string& old) = nullptr;

  absl::Status (*find_slots)(ParsedDocument& document,
                             const DocumentOptions& options) = nullptr;
};

}  // namespace tokendrop

#endif  // TOKENDROP_FORMATS_CATALOGUES_CATALOGUE_H_
