#ifndef TOKENDROP_FORMATS_PO_SYNTAX_H_
#define TOKENDROP_FORMATS_PO_SYNTAX_H_

#include <string_view>

#include "absl/status/status.h"

namespace tokendrop {

// Checks the order of a catalogue's keywords, strings and comments. The error
// names the line.
//
// libgettextpo never frees what it had read of a message with a syntax error.
// A server would grow with each such file, so the library must not see one.
absl::Status CheckPoSyntax(std::string_view text);

}  // namespace tokendrop

#endif  // TOKENDROP_FORMATS_PO_SYNTAX_H_
