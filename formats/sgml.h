#ifndef TOKENDROP_FORMATS_SGML_H_
#define TOKENDROP_FORMATS_SGML_H_

#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "formats/aligned_text.h"

// The SGML of older WMT and NIST test sets, one side in a file. It is not XML:
// a bare "&" or "<" is text.
namespace tokendrop {

// One side for each sysid or refid in `text`, without a name. Its keys are
// "DOCUMENT#SEGMENT".
absl::StatusOr<std::vector<Side>> ParseSgml(std::string_view text);

}  // namespace tokendrop

#endif  // TOKENDROP_FORMATS_SGML_H_
