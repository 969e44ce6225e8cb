#include "model/huggingface/adapter.h"

#include <cmath>
#include <filesystem>
#include <map>
#include <set>
#include <utility>

#include "base/json_fields.h"
#include "base/os/files.h"
#include "base/os/labelled_path.h"
#include "base/unicode.h"
#include "model/checkpoint/model_hash.h"
#include "model/huggingface/family.h"
#include "model/transformer/weight_reader.h"
#include "model/weights/safetensors.h"

namespace tokendrop {
namespace {

constexpr const char* kPeftPrefix = "base_model.model.";

// The layer of transformers' model that holds our tensor `weight`.
std::string ModuleName(const ModelConfig& config, const std::string& weight) {
  const std::string name = FamilyOf(config).tensor_name(config, weight);
  return name.substr(0, name.rfind('.'));
}

// What is added to one weight: `up` times `down`.
struct Update {
  HostTensor up;    // [outputs, rank], with the adapter's scale in it.
  HostTensor down;  // [rank, inputs]

  void AddTo(int64_t first, absl::Span<float> values) const {
    const int64_t rank = down.shape[0];
    const int64_t inputs = down.shape[1];
    while (!values.empty()) {
      const absl::Span<float> run = values.subspan(0, inputs - first % inputs);
      for (int64_t k = 0; k < rank; ++k) {
        const float factor = up.values[first / inputs * rank + k];
        const float* row = &down.values[k * inputs + first % inputs];
        for (size_t i = 0; i < run.size(); ++i) run[i] += factor * row[i];
      }
      first += std::ssize(run);
      values.remove_prefix(run.size());
    }
  }
};

struct Settings {
  int rank = 0;
  float scale = 0;
  std::string base;
  std::set<std::string> modules;  // As listed: whole names, or their endings.
};

absl::StatusOr<Settings> ReadSettings(const Json& json) {
  JsonFields fields(json);
  if (fields.ReadOr<std::string>("peft_type", "") != "LORA")
    return Invalid("its peft_type is not LORA");
  // Each changes the arithmetic, or the weights that the adapter was made for.
  for (const char* key :
       {"use_dora", "fan_in_fan_out", "rank_pattern", "alpha_pattern",
        "layer_replication", "alora_invocation_tokens"}) {
    if (json.contains(key) && !json[key].empty() && json[key] != false)
      return Invalid(key, " is not supported; merge this adapter with PEFT");
  }
  if (const Json start = json.value("init_lora_weights", Json());
      start.is_string() && start != "gaussian" && start != "eva" &&
      start != "orthogonal") {
    return Invalid("init_lora_weights ", DumpJson(start).substr(0, 40),
                   " is not supported; merge this adapter with PEFT");
  }
  const int rank = fields.ReadOr("r", 8);
  const double divisor =
      fields.ReadOr("use_rslora", false) ? std::sqrt(rank) : rank;
  Settings settings{
      .rank = rank,
      .scale = static_cast<float>(fields.ReadOr("lora_alpha", 8.0) / divisor),
      .base = fields.ReadOr<std::string>("base_model_name_or_path", "")};
  TD_RETURN_IF_ERROR(fields.status());
  TD_RETURN_IF_ERROR(CheckRange("r", rank, 1, 1 << 14));
  if (json.value("exclude_modules", Json()).empty()) {
    for (const Json& name : json.value("target_modules", Json())) {
      if (name.is_string()) settings.modules.insert(name.get<std::string>());
    }
  }
  return settings;
}

// PEFT records only a name. t5-base and flan-t5-base differ in no shape that a
// usual adapter has, so the name must tell them apart.
absl::Status CheckBase(const std::string& base, const std::string& folder) {
  if (base.empty()) return absl::OkStatus();
  const std::string name = BaseName(base);
  std::error_code error;
  for (const auto& path : {std::filesystem::path(folder),
                           std::filesystem::canonical(folder, error)}) {
    // The hub's cache has it in models--OWNER--NAME/snapshots/COMMIT.
    if (BaseName(path) == name ||
        path.parent_path().parent_path().string().ends_with("--" + name))
      return absl::OkStatus();
  }
  return Invalid("it was made for ", Printable(base.substr(0, 200)),
                 ", and not for ", folder,
                 "; if those are the same weights, set its "
                 "base_model_name_or_path to null");
}

absl::Status CheckWeights(const std::string& wanted, const LazyCheckpoint& base,
                          const std::string& folder) {
  TD_ASSIGN_OR_RETURN(const std::string found,
                      HashOfWeights(base.info.config, base.read));
  if (found == wanted) return absl::OkStatus();
  constexpr size_t kShown = 12;
  return Invalid("it was made for other weights than those in ", folder,
                 ": their hash starts with ", found.substr(0, kShown),
                 ", and its ", kAdapterOriginFile, " has ",
                 Printable(wanted.substr(0, kShown)));
}

absl::StatusOr<std::map<std::string, Update>> ReadUpdates(
    const std::string& path, const ModelConfig& config,
    const Settings& settings) {
  TD_ASSIGN_OR_RETURN(TensorFile file, OpenWeights(path));
  std::vector<TensorSpec> theirs;
  std::vector<std::string> ours;
  std::string missing;
  for (const TensorSpec& spec : TensorTable(config)) {
    const bool is_linear = spec.initializer == Initializer::kXavier ||
                           spec.name == "lm_head.weight";
    if (!is_linear) continue;
    const std::string module = ModuleName(config, spec.name);
    const std::string stem = kPeftPrefix + module;
    if (!file.tensors.contains(stem + ".lora_A.weight")) {
      if (settings.modules.contains(module)) missing = module;
      continue;
    }
    ours.push_back(spec.name);
    theirs.push_back({stem + ".lora_B.weight", {spec.shape[0], settings.rank}});
    theirs.push_back({stem + ".lora_A.weight", {settings.rank, spec.shape[1]}});
  }
  if (ours.empty())
    return Invalid(path, " adapts no linear layer of this model");
  TD_ASSIGN_OR_RETURN(const WeightReader read,
                      ReaderOf(std::move(file), path, theirs));
  if (!missing.empty()) {
    return Invalid(path, " is incomplete: it lacks ", missing, ", which ",
                   kAdapterConfigFile, " lists in target_modules");
  }
  std::map<std::string, Update> updates;
  for (size_t i = 0; i < ours.size(); ++i) {
    Update& update = updates[ours[i]];
    TD_ASSIGN_OR_RETURN(update.up, ReadTensor(read, theirs[2 * i]));
    TD_ASSIGN_OR_RETURN(update.down, ReadTensor(read, theirs[2 * i + 1]));
    for (float& value : update.up.values) value *= settings.scale;
  }
  return updates;
}

absl::StatusOr<AdapterOrigin> ParseOrigin(const std::string& text) {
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

absl::StatusOr<AdapterOrigin> ReadAdapterOrigin(const std::string& folder) {
  const std::string path = JoinPath(folder, kAdapterOriginFile);
  if (!PathExists(path)) return AdapterOrigin();
  TD_ASSIGN_OR_RETURN(const std::string text, ReadFile(path));
  return About(path, ParseOrigin(text));
}

void Merge(const Adapter& adapter, HostTensors& weights) {
  for (auto& [name, weight] : weights) {
    if (!adapter.factors.contains(UpName(name))) continue;
    Update{adapter.factors.at(UpName(name)), adapter.factors.at(DownName(name))}
        .AddTo(0, absl::MakeSpan(weight.values));
  }
}

FolderFiles AdapterFiles(const Adapter& adapter, const ModelConfig& config) {
  Safetensors file{.metadata = {{"format", "pt"}}};
  std::vector<std::string> modules;
  int64_t rank = 0;
  for (const TensorSpec& spec : TensorTable(config)) {
    if (!adapter.factors.contains(UpName(spec.name))) continue;
    const std::string stem =
        kPeftPrefix + modules.emplace_back(ModuleName(config, spec.name));
    const HostTensor& down = adapter.factors.at(DownName(spec.name));
    rank = down.shape[0];
    file.tensors[stem + ".lora_A.weight"] = down;
    file.tensors[stem + ".lora_B.weight"] =
        adapter.factors.at(UpName(spec.name));
  }
  const Json json = {{"peft_type", "LORA"},
                     {"task_type", "SEQ_2_SEQ_LM"},
                     {"base_model_name_or_path", adapter.base},
                     {"r", rank},
                     {"lora_alpha", rank},
                     {"target_modules", modules}};
  const Json origin = {{"format_version", kAdapterOriginFormatVersion},
                       {"source_language", adapter.origin.direction.source},
                       {"target_language", adapter.origin.direction.target},
                       {"base_weights_sha256", adapter.origin.weights_hash}};
  return {{kAdapterConfigFile, DumpJson(json, 2) + "\n"},
          {kAdapterWeightsFile, SerializeInHalves(file)},
          {kAdapterOriginFile, DumpJson(origin, 2) + "\n"}};
}

absl::StatusOr<LazyCheckpoint> WithAdapter(LazyCheckpoint base,
                                           const std::string& base_folder,
                                           const std::string& folder) {
  const std::string config_path = JoinPath(folder, kAdapterConfigFile);
  TD_ASSIGN_OR_RETURN(const std::string text, ReadFile(config_path));
  TD_ASSIGN_OR_RETURN(const Json json, About(config_path, ParseJson(text)));
  TD_ASSIGN_OR_RETURN(const Settings settings,
                      About(config_path, ReadSettings(json)));
  TD_ASSIGN_OR_RETURN(const AdapterOrigin origin, ReadAdapterOrigin(folder));
  TD_RETURN_IF_ERROR(
      origin.weights_hash.empty()
          ? About(config_path, CheckBase(settings.base, base_folder))
          : About(folder,
                  CheckWeights(origin.weights_hash, base, base_folder)));
  const std::string older = JoinPath(folder, "adapter_model.bin");
  const std::string newer = JoinPath(folder, kAdapterWeightsFile);
  TD_ASSIGN_OR_RETURN(
      auto updates,
      ReadUpdates(PathExists(older) && !PathExists(newer) ? older : newer,
                  base.info.config, settings));
  base.read = [read = std::move(base.read), updates = std::move(updates)](
                  const std::string& name, int64_t first,
                  absl::Span<float> values) {
    TD_RETURN_IF_ERROR(read(name, first, values));
    const auto update = updates.find(name);
    if (update == updates.end()) return absl::OkStatus();
    update->second.AddTo(first, values);
    return CheckFinite(name, values);
  };
  return base;
}

}  // namespace tokendrop
