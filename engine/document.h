#ifndef TOKENDROP_ENGINE_DOCUMENT_H_
#define TOKENDROP_ENGINE_DOCUMENT_H_

#include <functional>
#include <string>
#include <vector>

#include "api/observer.h"
#include "eval/run/system.h"

namespace tokendrop {

// A file to translate, such as a page, a catalogue or subtitles.
struct Document {
  std::string name = "the document";  // For messages.

  std::string content;  // As it was saved. At most 30 MiB.

  // For content that is not in UTF-8 and does not announce its own encoding.
  std::string encoding;

  // Such as "html" or "po". Empty goes by the extension of `name`.
  std::string format;

  // A catalogue's earlier translation, or empty. The result then keeps all that
  // people have put into it.
  std::string existing;
  std::string existing_name = "the existing translation";

  // Also replaces what a catalogue has translated already.
  bool replace_translated = false;

  // Whether the result will replace `content`. A catalogue with translations
  // into another language is then refused, as those would be lost.
  bool is_in_place = false;
};

struct TranslatedDocument {
  std::string content;  // In UTF-8. All but the translations stays as it was.
  std::vector<std::string> warnings;

  // Of a catalogue's entries.
  int translated = 0;
  int kept = 0;
};

using SystemOpener = std::function<absl::StatusOr<System>(const Direction&)>;

// Translates with the system that `open` gives. It is asked for `wanted`, or
// where that has no target, for the language that a catalogue names. `observer`
// may be null. An error names the file.
absl::StatusOr<TranslatedDocument> TranslateDocument(
    const Document& document, const Direction& wanted,
    const SearchOptions& search, const SystemOpener& open, Observer* observer,
    const CallContext& call);

}  // namespace tokendrop

#endif  // TOKENDROP_ENGINE_DOCUMENT_H_
