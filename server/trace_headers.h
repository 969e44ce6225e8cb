#ifndef TOKENDROP_SERVER_TRACE_HEADERS_H_
#define TOKENDROP_SERVER_TRACE_HEADERS_H_

#include <string>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"

namespace tokendrop {

// The headers that tie a request to its caller's records. They go into the log
// and back in the response. One that is missing or malformed is empty.
struct TraceHeaders {
  std::string traceparent;  // As W3C's Trace Context defines it.
  std::string request_id;   // At most 200 visible ASCII characters.

  // `header` gives the value for a name in lower case, or nothing.
  static TraceHeaders From(
      absl::FunctionRef<std::string(const char* name)> header);

  // Names and values, for the response.
  std::vector<std::pair<std::string, std::string>> Echo() const;
};

}  // namespace tokendrop

#endif  // TOKENDROP_SERVER_TRACE_HEADERS_H_
