#ifndef TOKENDROP_SERVER_HTTP_LIBRE_PROTOCOL_H_
#define TOKENDROP_SERVER_HTTP_LIBRE_PROTOCOL_H_

#include <string>

#include "server/http/api_call.h"

// What the routes of LibreTranslate's protocol share.
namespace tokendrop::http {

// LibreTranslate's spelling of a CommonCode.
std::string LibreCode(const std::string& code);

// ApiCall::Conclude, but a key that is missing or wrong gets the status and the
// words by which LibreTranslate's clients know that.
Response ConcludeWithKey(ApiCall& call, const absl::Status& status,
                         std::string json);

}  // namespace tokendrop::http

#endif  // TOKENDROP_SERVER_HTTP_LIBRE_PROTOCOL_H_
