#include "model/huggingface/adapter_origin.h"

#include "base/json_fields.h"
#include "base/os/files.h"

namespace tokendrop {
namespace {

absl::StatusOr<AdapterOrigin> Parse(const std::string& text) {
  TD_ASSIGN_OR_RETURN(const Json json, ParseJson(text));
  TD_RETURN_IF_ERROR(CheckFormatVersion(json, kAdapterOriginFormatVersion));
  JsonFields fields(json);
  AdapterOrigin origin;
  origin.direction.source = fields.ReadOr<std::string>("source_language", "");
  // So that a slip in its key does not open the adapter to every direction.
  fields.Read("target_language", origin.direction.target);
  origin.weights_hash = fields.ReadOr<std::string>("base_weights_sha256", "");
  TD_RETURN_IF_ERROR(fields.status());
  return origin;
}

}  // namespace

std::string Serialize(const AdapterOrigin& origin) {
  return DumpJson({{"format_version", kAdapterOriginFormatVersion},
                   {"source_language", origin.direction.source},
                   {"target_language", origin.direction.target},
                   {"base_weights_sha256", origin.weights_hash}},
                  2) +
         "\n";
}

absl::StatusOr<AdapterOrigin> ReadAdapterOrigin(const std::string& folder) {
  const std::string path = JoinPath(folder, kAdapterOriginFile);
  if (!PathExists(path)) return AdapterOrigin();
  TD_ASSIGN_OR_RETURN(const std::string text, ReadFile(path));
  return About(path, Parse(text));
}

}  // namespace tokendrop
