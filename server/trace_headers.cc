#include "server/trace_headers.h"

#include <re2/re2.h>

namespace tokendrop {
namespace {

constexpr const char* kTraceparent = "traceparent";
constexpr const char* kRequestId = "x-request-id";

}  // namespace

TraceHeaders TraceHeaders::From(
    absl::FunctionRef<std::string(const char* name)> header) {
  static constexpr LazyRE2 kParentForm = {
      "[0-9a-f]{2}-[0-9a-f]{32}-[0-9a-f]{16}-[0-9a-f]{2}"};
  static constexpr LazyRE2 kIdForm = {"[!-~]{1,200}"};
  const auto read = [&](const char* name, const RE2& form) {
    const std::string value = header(name);
    return RE2::FullMatch(value, form) ? value : "";
  };
  return {read(kTraceparent, *kParentForm), read(kRequestId, *kIdForm)};
}

std::vector<std::pair<std::string, std::string>> TraceHeaders::Echo() const {
  std::vector<std::pair<std::string, std::string>> headers;
  if (!traceparent.empty()) headers.emplace_back(kTraceparent, traceparent);
  if (!request_id.empty()) headers.emplace_back(kRequestId, request_id);
  return headers;
}

}  // namespace tokendrop
