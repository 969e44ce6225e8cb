#include <string>
#include <utility>

#include "base/json_fields.h"
#include "base/segmentation.h"
#include "page_files.h"
#include "server/http/api_call.h"
#include "server/http/routes.h"
#include "server/translate_cost.h"
#include "text/noise/noise.h"

namespace tokendrop::http {
namespace {

absl::StatusOr<std::string> MakeNoisy(ApiCall& call, Request& request) {
  TD_ASSIGN_OR_RETURN(const Body body,
                      call.Read(request, {.most_bytes = 4 * kMostQuickBytes}));
  TD_ASSIGN_OR_RETURN(const Json json, ParseJson(body.bytes));
  JsonFields fields(json);
  std::string text;
  std::string name;
  double rate = 0;
  NoiseKey key;
  fields.Read("text", text);
  fields.Read("noise", name);
  fields.Read("rate", rate);
  fields.Read("variant", key.variant);
  TD_RETURN_IF_ERROR(fields.status());
  TD_ASSIGN_OR_RETURN(const NoiseKind kind, NoiseKind::Parse(name));
  TD_RETURN_IF_ERROR(CheckRange("the rate", rate, 0.0, 1.0));
  if (kind.need() != NoiseKind::Need::kNothing)
    return Invalid("that noise needs a file");
  static const auto* const kLists = new WordLists();
  return DumpJson(
      {{"text",
        AddNoise(WordUnits(text), kind, rate, key, {.lists = kLists}).text}});
}

Response Noise(Api& api, Request& request) {
  ApiCall call("Noise", api, request);
  const absl::StatusOr<std::string> json = MakeNoisy(call, request);
  return call.Conclude(json.status(), json.value_or(""));
}

Route File(std::string path, const char* type, const char* text) {
  return {"GET", std::move(path), [=](Request&) {
            return Response{.type = absl::StrCat(type, "; charset=utf-8"),
                            .body = text};
          }};
}

}  // namespace

std::vector<Route> PageRoutes(Api& api) {
  return {File("/", "text/html", kPageHtml),
          File("/page/style", "text/css", kPageStyle),
          File("/page/script", "text/javascript", kPageScript),
          File("/page/document", "text/javascript", kPageDocumentScript),
          {"POST", "/page/noise", std::bind_front(Noise, std::ref(api))}};
}

}  // namespace tokendrop::http
