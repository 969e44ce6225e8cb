#ifndef TOKENDROP_BASE_TOKEN_ID_H_
#define TOKENDROP_BASE_TOKEN_ID_H_

#include <cstdint>

namespace tokendrop {

// A piece's number in a vocabulary.
using TokenId = int32_t;

}  // namespace tokendrop

#endif  // TOKENDROP_BASE_TOKEN_ID_H_
