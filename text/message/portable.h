#ifndef TOKENDROP_TEXT_MESSAGE_PORTABLE_H_
#define TOKENDROP_TEXT_MESSAGE_PORTABLE_H_

#include <optional>
#include <string>
#include <string_view>

#include "text/message/outline.h"
#include "text/message/syntaxes.h"

// A Translator takes strings, so an outline crosses it as XML. Each code is an
// empty element with its number and its kind, and what it holds stays behind:
//
//   <td:m count="1"/>You have <td:c n="0" k="number" t="%d"/> new message.
namespace tokendrop {

// `part` is a view into the outline's text that cuts no code.
std::string WritePortable(const Outline& outline, std::string_view part);

// The translation of that. Null unless it has each code of `part` once.
std::optional<Pieces> ReadPortable(std::string_view translation,
                                   const Outline& outline,
                                   std::string_view part);

// For the parser of XML. False if `tag` is not one of ours.
bool ReadPortableCode(std::string_view tag, Lexeme& code);
void ReadPortableHeader(Message& message);

}  // namespace tokendrop

#endif  // TOKENDROP_TEXT_MESSAGE_PORTABLE_H_
