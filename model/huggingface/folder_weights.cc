#include "model/huggingface/folder_weights.h"

#include <algorithm>
#include <map>
#include <utility>

#include "base/json_fields.h"
#include "base/os/files.h"
#include "model/transformer/weight_reader.h"

namespace tokendrop {
namespace {

absl::StatusOr<TensorFile> OpenShards(const std::string& folder,
                                      const std::string& path) {
  TD_ASSIGN_OR_RETURN(const std::string text, ReadFile(path));
  TD_ASSIGN_OR_RETURN(const Json index, About(path, ParseJson(text)));
  JsonFields fields(index);
  const Json& places = fields.Get("weight_map");
  if (!places.is_object() || places.empty())
    return Invalid(path, " has no weight_map");
  std::map<std::string, TensorFile> shards;
  TensorFile all;
  for (const auto& [name, place] : places.items()) {
    if (!place.is_string() ||
        place.get<std::string>().find('/') != std::string::npos)
      return Invalid(path, ": the shard of ", name, " is not a file's name");
    const std::string shard_path = JoinPath(folder, place.get<std::string>());
    TensorFile& shard = shards[shard_path];
    if (shard.file == nullptr) {
      TD_ASSIGN_OR_RETURN(shard, OpenWeights(shard_path));
    }
    if (!shard.tensors.contains(name))
      return Invalid(shard_path, " lacks tensor ", name,
                     ", which its index lists");
    StoredTensor& tensor = all.tensors[name] = shard.tensors.at(name);
    tensor.shard = shard.file;
  }
  return all;
}

absl::StatusOr<bool> AreEqual(const TensorFile& file, const StoredTensor& a,
                              const StoredTensor& b) {
  if (a == b || a.shape != b.shape) return a == b;
  constexpr int64_t kBlock = 1 << 18;
  const int64_t count = ValueCount(a.shape);
  for (int64_t first = 0; first < count; first += kBlock) {
    std::vector<float> ours(std::min(kBlock, count - first));
    std::vector<float> theirs = ours;
    TD_RETURN_IF_ERROR(file.Read(a, first, absl::MakeSpan(ours)));
    TD_RETURN_IF_ERROR(file.Read(b, first, absl::MakeSpan(theirs)));
    if (ours != theirs) return false;
  }
  return true;
}

}  // namespace

absl::StatusOr<FolderWeights> OpenFolderWeights(const std::string& folder) {
  for (const char* name : {"model.safetensors", "pytorch_model.bin"}) {
    FolderWeights weights{.path = JoinPath(folder, name)};
    const bool is_whole = PathExists(weights.path);
    if (!is_whole) weights.path += ".index.json";
    if (!PathExists(weights.path)) continue;
    TD_ASSIGN_OR_RETURN(weights.file, is_whole
                                          ? OpenWeights(weights.path)
                                          : OpenShards(folder, weights.path));
    return weights;
  }
  return absl::NotFoundError(
      absl::StrCat(folder,
                   " has neither model.safetensors nor pytorch_model.bin; "
                   "TensorFlow, Flax, ONNX and Rust weights are not read"));
}

absl::StatusOr<bool> TryToTie(const std::string& name, const std::string& alias,
                              TensorFile& file) {
  if (!file.tensors.contains(alias)) return true;
  const StoredTensor& other = file.tensors.at(alias);
  const StoredTensor& kept =
      file.tensors.try_emplace(name, other).first->second;
  TD_ASSIGN_OR_RETURN(const bool equal, AreEqual(file, kept, other));
  if (equal) file.tensors.erase(alias);
  return equal;
}

absl::Status Tie(const std::string& name,
                 const std::vector<std::string>& aliases, TensorFile& file) {
  for (const std::string& alias : aliases) {
    TD_ASSIGN_OR_RETURN(const bool equal, TryToTie(name, alias, file));
    if (!equal) {
      return Invalid("tensor ", alias,
                     " differs from the embeddings that it must be tied to, "
                     "which is not supported");
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<WeightReader> ReaderOf(FolderWeights weights,
                                      const ModelConfig& config) {
  std::vector<TensorSpec> table = TensorTable(config);
  if (weights.file.tensors.contains(kOutputBias))
    return ReaderOf(std::move(weights.file), weights.path, table);
  std::erase_if(
      table, [](const TensorSpec& spec) { return spec.name == kOutputBias; });
  TD_ASSIGN_OR_RETURN(WeightReader read,
                      ReaderOf(std::move(weights.file), weights.path, table));
  return [read = std::move(read)](const std::string& name, int64_t first,
                                  absl::Span<float> values) {
    if (name != kOutputBias) return read(name, first, values);
    std::ranges::fill(values, 0);
    return absl::OkStatus();
  };
}

}  // namespace tokendrop
