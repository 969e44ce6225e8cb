#ifndef TOKENDROP_TEXT_ENTITIES_H_
#define TOKENDROP_TEXT_ENTITIES_H_

#include <string>
#include <string_view>

namespace tokendrop {

// The text that an entity such as "&eacute;" or "&#233;" stands for. Empty if
// HTML does not know it.
std::string DecodeEntity(std::string_view entity);

}  // namespace tokendrop

#endif  // TOKENDROP_TEXT_ENTITIES_H_
