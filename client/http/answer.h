#ifndef TOKENDROP_CLIENT_HTTP_ANSWER_H_
#define TOKENDROP_CLIENT_HTTP_ANSWER_H_

#include <string>

namespace tokendrop {

// What an engine made of one text.
struct HttpAnswer {
  std::string text;
  bool was_cut_off = false;  // At the engine's length limit.
};

}  // namespace tokendrop

#endif  // TOKENDROP_CLIENT_HTTP_ANSWER_H_
