#include "server/http/openapi.h"

#include <memory>
#include <utility>

#include "openapi_files.h"

namespace tokendrop::http {
namespace {

// The statuses of ErrorResponse and of the Listener.
constexpr std::pair<const char*, const char*> kErrorStatuses[] = {
    {"400", "The request is wrong, or passes a limit"},
    {"401", "The bearer token is missing or wrong"},
    {"403", "The Origin, the Host or LibreTranslate's api_key is refused"},
    {"404", "There is no such model or download"},
    {"408", "The request came too slowly"},
    {"413", "The body is too large"},
    {"429", "The server is busy. Retry after the seconds in Retry-After"},
    {"500", "The server failed"},
    {"503", "The server is shutting down"}};

}  // namespace

Json JsonContent(const std::string& schema) {
  return {{"application/json", {{"schema", SchemaReference(schema)}}}};
}

Json SchemaReference(const std::string& name) {
  return {{"$ref", "#/components/schemas/" + name}};
}

Route OpenApiRoute(std::string path, const Json& own) {
  Json document = Json::parse(kCommonOpenApi);
  document.merge_patch(own);
  document["info"]["version"] = kServerVersion;
  for (const auto& [status, meaning] : kErrorStatuses) {
    const std::string name = std::string("Error") + status;
    document["components"]["responses"][name] = {
        {"description", meaning}, {"content", JsonContent("Error")}};
    for (Json& methods : document["paths"]) {
      for (Json& operation : methods)
        operation["responses"][status]["$ref"] =
            "#/components/responses/" + name;
    }
  }
  const auto text =
      std::make_shared<const std::string>(DumpJson(document, 2) + "\n");
  return {"GET", std::move(path),
          [text](Request&) { return Response{.shared_body = text}; }};
}

}  // namespace tokendrop::http
