#ifndef TOKENDROP_SERVER_HTTP_OPENAPI_H_
#define TOKENDROP_SERVER_HTTP_OPENAPI_H_

#include <string>

#include "base/json_fields.h"
#include "server/http/listener.h"

namespace tokendrop::http {

// These two name a schema among the document's components.
Json SchemaReference(const std::string& name);
Json JsonContent(const std::string& schema);

// Serves an OpenAPI document, to anyone. `own` has its title, its paths and
// their schemas. This adds what holds for the whole port: the versions, /health
// and the errors of each operation.
Route OpenApiRoute(std::string path, const Json& own);

}  // namespace tokendrop::http

#endif  // TOKENDROP_SERVER_HTTP_OPENAPI_H_
