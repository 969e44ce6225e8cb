#ifndef TOKENDROP_FORMATS_SGML_H_
#define TOKENDROP_FORMATS_SGML_H_

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

// The SGML of older WMT and NIST test sets, one side in a file. It is not XML:
// a bare "&" or "<" is text.
namespace tokendrop {

// `head` is the start of a text.
bool LooksLikeSgml(std::string_view head);

// The segments of one source, reference or system.
struct SgmlSide {
  std::vector<std::string> keys;  // "DOCUMENT#SEGMENT"
  std::vector<std::string> texts;
};

// One side for each sysid or refid in `text`.
absl::StatusOr<std::vector<SgmlSide>> ParseSgml(std::string_view text);

}  // namespace tokendrop

#endif  // TOKENDROP_FORMATS_SGML_H_
