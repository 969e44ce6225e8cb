#ifndef TOKENDROP_ENGINE_DOCUMENT_H_
#define TOKENDROP_ENGINE_DOCUMENT_H_

#include <functional>

#include "api/document.h"
#include "api/observer.h"
#include "eval/run/system.h"

namespace tokendrop {

using SystemOpener = std::function<absl::StatusOr<System>(const Direction&)>;

// Translates with the system that `open` gives. It is asked once, for `wanted`,
// or where that has no target, for the language that a catalogue names. An
// error names the file. Under kAutoLanguage, it is first asked for the language
// of the whole document, if that is plain.
//
// `observer` may be null. It hears of progress. It hears of warnings only if
// the call fails after some were found, as there is then no result to hold
// them.
absl::StatusOr<TranslatedDocument> TranslateDocument(
    const Document& document, const Direction& wanted,
    const SearchOptions& search, const SystemOpener& open, Observer* observer,
    const CallContext& call);

}  // namespace tokendrop

#endif  // TOKENDROP_ENGINE_DOCUMENT_H_
