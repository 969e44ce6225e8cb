#ifndef TOKENDROP_ENGINE_TRANSLATE_MESSAGES_H_
#define TOKENDROP_ENGINE_TRANSLATE_MESSAGES_H_

#include <vector>

#include "api/observer.h"
#include "eval/run/system.h"
#include "text/message/message.h"

namespace tokendrop {

struct TranslatedMessage {
  // Has each code of the source once, and nests its pairs as the source does.
  // It equals the source if the system copied that.
  Message message;

  // Any warning means that a person should review it.
  std::vector<Warning> warnings;

  bool was_cut = false;  // As Translation::source_was_cut.
};

// One translation for each of `messages`, by any system: a model, a server, or
// an outside engine. The system's own `markup` is not used. `observer` may be
// null.
absl::StatusOr<std::vector<TranslatedMessage>> TranslateMessages(
    std::vector<Message> messages, const System& system,
    const SearchOptions& search, Observer* observer, const CallContext& call);

}  // namespace tokendrop

#endif  // TOKENDROP_ENGINE_TRANSLATE_MESSAGES_H_
