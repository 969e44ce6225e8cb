#include "train/training_state.h"

#include <utility>

#include "absl/strings/escaping.h"
#include "core/files.h"
#include "core/json_fields.h"
#include "model/safetensors.h"

namespace tokendrop {
namespace {

constexpr const char* kStateKey = "training_state";

constexpr std::pair<std::string_view, HostTensors LearnerState::*> kGroups[] = {
    {"weights/", &LearnerState::weights},
    {"first_moments/", &LearnerState::first_moments},
    {"second_moments/", &LearnerState::second_moments}};

absl::StatusOr<std::shared_ptr<const Tokenizer>> ParseVocabulary(
    const std::string& base64, int size) {
  std::string model;
  if (!absl::Base64Unescape(base64, &model)) {
    return Invalid("a vocabulary is damaged");
  }
  TD_ASSIGN_OR_RETURN(auto tokenizer, Tokenizer::Create(std::move(model)));
  if (tokenizer->size() != size) return Invalid("a vocabulary is damaged");
  return tokenizer;
}

absl::StatusOr<TrainingState> Parse(std::string_view bytes) {
  TD_ASSIGN_OR_RETURN(Safetensors file, ParseSafetensors(bytes));
  TD_ASSIGN_OR_RETURN(const Json json, ParseJson(file.metadata[kStateKey]));
  TD_RETURN_IF_ERROR(CheckFormatVersion(json, kTrainingStateFormatVersion));

  TrainingState state;
  std::vector<std::string> vocabularies;
  JsonFields fields(json);
  fields.Read("step", state.step);
  fields.Read("updates", state.learner.updates);
  fields.Read("data_sha256", state.data_hash);
  fields.Read("vocabularies", vocabularies);
  state.settings = DumpJson(fields.Get("settings"));
  const Json& architecture = fields.Get("architecture");
  TD_RETURN_IF_ERROR(fields.status());
  TD_RETURN_IF_ERROR(
      CheckRange<int64_t>("updates", state.learner.updates, 0, state.step));
  TD_ASSIGN_OR_RETURN(state.config, ModelConfigFromJson(architecture));
  if (vocabularies.empty()) return Invalid("it has no vocabulary");
  TD_ASSIGN_OR_RETURN(state.vocabularies.source,
                      ParseVocabulary(vocabularies.front(),
                                      state.config.source_vocabulary_size));
  TD_ASSIGN_OR_RETURN(state.vocabularies.target,
                      ParseVocabulary(vocabularies.back(),
                                      state.config.target_vocabulary_size));

  for (const auto& [prefix, member] : kGroups) {
    HostTensors& group = state.learner.*member;
    for (auto& [name, tensor] : file.tensors) {
      if (name.starts_with(prefix)) {
        group[name.substr(prefix.size())] = std::move(tensor);
      }
    }
    TD_RETURN_IF_ERROR(CheckTensors(TrainedTensorTable(state.config), group));
  }
  return state;
}

}  // namespace

absl::Status SaveTrainingState(const TrainingState& state,
                               const std::string& path) {
  Safetensors file;
  for (const auto& [prefix, member] : kGroups) {
    const HostTensors& group = state.learner.*member;
    TD_RETURN_IF_ERROR(CheckTensors(TrainedTensorTable(state.config), group));
    for (const auto& [name, tensor] : group) {
      file.tensors[absl::StrCat(prefix, name)] = tensor;
    }
  }
  std::vector<std::string> vocabularies = {
      absl::Base64Escape(state.vocabularies.source->model())};
  if (!state.config.joint_vocabulary) {
    vocabularies.push_back(
        absl::Base64Escape(state.vocabularies.target->model()));
  }
  TD_ASSIGN_OR_RETURN(const Json settings, ParseJson(state.settings));
  file.metadata[kStateKey] =
      DumpJson({{"format_version", kTrainingStateFormatVersion},
                {"step", state.step},
                {"updates", state.learner.updates},
                {"data_sha256", state.data_hash},
                {"settings", settings},
                {"architecture", ToJson(state.config)},
                {"vocabularies", vocabularies}});
  return WriteFile(path, Serialize(file));
}

absl::StatusOr<TrainingState> LoadTrainingState(const std::string& path) {
  TD_ASSIGN_OR_RETURN(const std::string bytes, ReadFile(path));
  return About(path, Parse(bytes));
}

}  // namespace tokendrop
