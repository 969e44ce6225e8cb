#ifndef TOKENDROP_CLIENT_DOCUMENTS_FORMATS_H_
#define TOKENDROP_CLIENT_DOCUMENTS_FORMATS_H_

#include "absl/status/status.h"
#include "client/documents/document.h"

namespace tokendrop {

// Each finds the slots of `document.text`.
absl::Status FindXliffSlots(Document& document, const DocumentOptions& options);
absl::Status FindPoSlots(Document& document, const DocumentOptions& options);
absl::Status FindCues(Document& document, InputFormat format);

}  // namespace tokendrop

#endif  // TOKENDROP_CLIENT_DOCUMENTS_FORMATS_H_
