#ifndef TOKENDROP_FORMATS_CATALOGUES_PO_PO_H_
#define TOKENDROP_FORMATS_CATALOGUES_PO_PO_H_

#include <string>
#include <vector>

#include "formats/catalogues/catalogue.h"

// See CatalogueFormat.
namespace tokendrop {

absl::StatusOr<std::vector<CataloguePart>> PoParts(const std::string& text);
absl::StatusOr<Updated> UpdatePo(const std::string& fresh,
                                 const std::string& old);

}  // namespace tokendrop

#endif  // TOKENDROP_FORMATS_CATALOGUES_PO_PO_H_
