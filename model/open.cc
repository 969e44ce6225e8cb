#include "model/open.h"

#include <filesystem>
#include <utility>

#include "base/json_fields.h"
#include "base/os/files.h"
#include "model/checkpoint/directions.h"
#include "model/huggingface/adapter.h"
#include "model/huggingface/family.h"
#include "model/transformer/weight_reader.h"

namespace tokendrop {
namespace {

const char* WhyNoConfig(const std::string& folder) {
  std::error_code error;
  if (!std::filesystem::is_directory(folder, error)) {
    return "no such folder (on Hugging Face's hub, the commands and Python "
           "take hf://OWNER/NAME)";
  }
  if (PathExists(JoinPath(folder, kAdapterConfigFile)))
    return "it is an adapter, so give it with `adapter` after its model";
  return PathExists(JoinPath(folder, "snapshots"))
             ? "name one of the folders in its snapshots/"
             : "it has no config.json";
}

absl::StatusOr<LazyCheckpoint> OpenFolder(const std::string& folder) {
  const std::string path = JoinPath(folder, kConfigFile);
  if (!PathExists(path)) {
    return absl::NotFoundError(
        absl::StrCat(folder, " is not a checkpoint: ", WhyNoConfig(folder)));
  }
  TD_ASSIGN_OR_RETURN(const std::string text, ReadFile(path));
  TD_ASSIGN_OR_RETURN(const Json json, About(path, ParseJson(text)));
  if (!json.contains("model_type")) return OpenOwnFolder(folder, json);
  TD_ASSIGN_OR_RETURN(const Family* family,
                      About(path, FindFamily(json["model_type"])));
  return family->open(folder, json);
}

}  // namespace

absl::StatusOr<LazyCheckpoint> OpenCheckpoint(const std::string& folder,
                                              const std::string& adapter) {
  TD_ASSIGN_OR_RETURN(LazyCheckpoint base, OpenFolder(folder));
  if (adapter.empty()) return base;
  return WithAdapter(std::move(base), folder, adapter);
}

absl::StatusOr<Checkpoint> LoadCheckpoint(const std::string& folder,
                                          const std::string& adapter) {
  TD_ASSIGN_OR_RETURN(LazyCheckpoint lazy, OpenCheckpoint(folder, adapter));
  if (!adapter.empty()) {
    TD_ASSIGN_OR_RETURN(const AdapterOrigin origin, ReadAdapterOrigin(adapter));
    TD_RETURN_IF_ERROR(
        About(adapter, KeepOnlyDirection(origin.direction, lazy.info)));
  }
  Checkpoint checkpoint{.info = std::move(lazy.info)};
  for (const TensorSpec& spec : TensorTable(checkpoint.info.config)) {
    TD_ASSIGN_OR_RETURN(checkpoint.weights[spec.name],
                        ReadTensor(lazy.read, spec));
  }
  return checkpoint;
}

}  // namespace tokendrop
