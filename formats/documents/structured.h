#ifndef TOKENDROP_FORMATS_DOCUMENTS_STRUCTURED_H_
#define TOKENDROP_FORMATS_DOCUMENTS_STRUCTURED_H_

#include <string>
#include <string_view>

#include "absl/status/status.h"

namespace tokendrop {

// In lower case, and without any ".gz". The extension has its point.
std::string FileNameOf(std::string_view path);
std::string ExtensionOf(std::string_view path);

// Fails if a file that would be translated line by line is no plain text, by
// its `name` or by `head`. That is its start: any bytes, and at least a line.
// The error says how to have it translated all the same.
absl::Status RefuseStructured(std::string_view name, std::string_view head);

}  // namespace tokendrop

#endif  // TOKENDROP_FORMATS_DOCUMENTS_STRUCTURED_H_
