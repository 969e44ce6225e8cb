#ifndef TOKENDROP_FORMATS_CATALOGUES_XLIFF_XLIFF_H_
#define TOKENDROP_FORMATS_CATALOGUES_XLIFF_XLIFF_H_

#include <string>
#include <vector>

#include "formats/catalogues/catalogue.h"
#include "formats/xliff_file.h"

namespace tokendrop {

// See CatalogueFormat.
absl::StatusOr<std::vector<CataloguePart>> XliffParts(const std::string& text);
absl::StatusOr<Updated> UpdateXliff(const std::string& fresh,
                                    const std::string& old);

struct NamedPair : XliffFile::Pair {
  // For warnings: the unit's id, after its file's name if there are several.
  std::string name;
};

// Those of all files, in order.
absl::StatusOr<std::vector<NamedPair>> NamedPairsIn(const XliffFile& file);

}  // namespace tokendrop

#endif  // TOKENDROP_FORMATS_CATALOGUES_XLIFF_XLIFF_H_
