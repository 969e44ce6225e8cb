#ifndef TOKENDROP_TEXT_HANDLING_PROSE_H_
#define TOKENDROP_TEXT_HANDLING_PROSE_H_

#include <string>
#include <string_view>

#include "text/message/outline.h"

// The words of a text without its tags, placeholders and addresses, which
// would mislead a detector of languages.
namespace tokendrop {

// These give the start of a text, which is enough to tell its language. They
// give nothing for one that is malformed, or once `call` is over.
std::string ProseOf(Message message, const CallContext& call);
std::string ProseOf(std::string_view text, Markup markup,
                    const CallContext& call);

// Finds the sentences of an outline that are not in its language. One that is
// too short to tell goes with the rest of its line:
//
//   Hola. No puedo iniciar sesión.  both are foreign
//   Hola. I cannot log in.           neither is
class ForeignParts {
 public:
  // With no `language`, it finds none.
  ForeignParts(const Outline& outline, std::string language);

  // For a stretch of the outline's text, and then for later ones.
  bool Has(size_t begin, size_t end);

 private:
  std::string language_;
  std::string prose_;
  size_t end_of_line_ = 0;
  std::string language_of_line_;  // If it is another.
};

}  // namespace tokendrop

#endif  // TOKENDROP_TEXT_HANDLING_PROSE_H_
