#ifndef TOKENDROP_FORMATS_CATALOGUES_PO_PO_HEADER_H_
#define TOKENDROP_FORMATS_CATALOGUES_PO_PO_HEADER_H_

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "formats/catalogues/po/po_entries.h"
#include "formats/documents/edits.h"

namespace tokendrop {

inline constexpr std::string_view kPluralField = "Plural-Forms";

// The value of a field of the header, such as "Language", if it has that.
std::optional<std::string> HeaderField(const PoFile& file,
                                       std::string_view name);

using HeaderFields = std::vector<std::pair<std::string_view, std::string>>;

// Sets fields in place, or adds them, with a header if need be. The encoding is
// added too, if it is missing. The values need no escapes.
std::vector<Edit> SetHeaderFields(const PoFile& file, HeaderFields fields);

}  // namespace tokendrop

#endif  // TOKENDROP_FORMATS_CATALOGUES_PO_PO_HEADER_H_
