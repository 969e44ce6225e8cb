#ifndef TOKENDROP_CLIENT_HTTP_PROTOCOLS_H_
#define TOKENDROP_CLIENT_HTTP_PROTOCOLS_H_

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "api/direction.h"
#include "base/json_fields.h"
#include "client/http/http_client.h"

namespace tokendrop {

inline constexpr const char* kDefaultPrompt =
    "Translate the user's message from {source} into {target}. Reply with the "
    "translation alone.";

// What an engine made of one text.
struct HttpAnswer {
  std::string text;
  bool was_cut_off = false;  // At the engine's length limit.
};

// How one kind of engine is asked, and how it answers.
struct Protocol {
  size_t texts_a_call = 1;
  std::string identity;  // All but the URL that decides its translations.
  std::function<HttpRequest(absl::Span<const std::string> texts,
                            const std::string& key)>
      ask;

  // An error if the reply holds no translation, as opposed to an empty one.
  std::function<absl::StatusOr<std::vector<HttpAnswer>>(
      const Json& reply, absl::Span<const std::string> texts)>
      read;

  // Whether `refusal` is of something in `request` that `ask` leaves out from
  // now on, so that asking anew may help. Thread-safe; may be null.
  std::function<bool(const HttpRequest& request, const HttpReply& refusal)>
      gives_way;
};

// `answer` without the thoughts that some models write before it. A closing tag
// that `source` has too is text, and ends no thoughts.
std::string_view WithoutThoughts(std::string_view answer,
                                 std::string_view source);

absl::StatusOr<Protocol> LibreTranslateProtocol(const Direction& direction);

// `prompt` is the system's message or, if it has "{text}", the user's.
absl::StatusOr<Protocol> ChatProtocol(const std::string& model,
                                      const std::string& prompt,
                                      const Direction& direction);

}  // namespace tokendrop

#endif  // TOKENDROP_CLIENT_HTTP_PROTOCOLS_H_
