#ifndef TOKENDROP_CLIENT_DOCUMENTS_FORMATS_H_
#define TOKENDROP_CLIENT_DOCUMENTS_FORMATS_H_

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "client/documents/document.h"

namespace tokendrop {

// Each finds the slots of `document.text`.
absl::Status FindXliffSlots(Document& document, const DocumentOptions& options);
absl::Status FindPoSlots(Document& document, const DocumentOptions& options);
absl::Status FindCues(Document& document, InputFormat format);

// The code to write for the target language, with `separator` before a region.
// Empty if the language is unknown.
std::string LanguageLabel(const DocumentOptions& options, char separator);

// For a catalogue whose slots are found, and a view of the language that it
// names. Another language than the target is replaced if no translation is
// kept, and else refused.
absl::Status CheckLanguage(std::string_view label, char separator,
                           const DocumentOptions& options, Document& document);

struct Updated {
  std::string text;
  std::vector<std::string> conflicts;  // As in Document.
};

// Each gives the entries of `fresh` with all that people have put into `old`.
absl::StatusOr<Updated> UpdatePo(const std::string& fresh,
                                 const std::string& old);
absl::StatusOr<Updated> UpdateXliff(const std::string& fresh,
                                    const std::string& old);

}  // namespace tokendrop

#endif  // TOKENDROP_CLIENT_DOCUMENTS_FORMATS_H_
