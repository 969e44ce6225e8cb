#include "train/run/training_state.h"

#include <utility>

#include "absl/strings/escaping.h"
#include "base/json_fields.h"
#include "base/os/files.h"
#include "model/checkpoint/vocabulary_files.h"
#include "model/weights/safetensors.h"

namespace tokendrop {
namespace {

constexpr const char* kStateKey = "training_state";

constexpr std::pair<std::string_view, HostTensors LearnerState::*> kGroups[] = {
    {"weights/", &LearnerState::weights},
    {"first_moments/", &LearnerState::first_moments},
    {"second_moments/", &LearnerState::second_moments},
    {"averages/", &LearnerState::averages}};

absl::Status CheckGroup(const TrainingState& state, const HostTensors& group) {
  if (&group == &state.learner.averages && group.empty())
    return absl::OkStatus();
  return CheckTensors(
      TrainedTensorTable(state.config, state.adapter, state.language_models),
      group);
}

absl::StatusOr<std::string> DecodeFile(const Json& files,
                                       const std::string& name) {
  std::string base64;
  std::string bytes;
  JsonFields(files).Read(name, base64);
  if (base64.empty() || !absl::Base64Unescape(base64, &bytes))
    return Invalid("its ", name, " is damaged");
  return bytes;
}

absl::StatusOr<std::vector<Validation>> ParseValidations(const Json& list) {
  std::vector<Validation> result;
  for (const Json& json : list) {
    JsonFields fields(json);
    Validation& validation = result.emplace_back();
    fields.Read("step", validation.step);
    fields.Read("perplexity", validation.perplexity);
    fields.Read("bleu", validation.bleu);
    TD_RETURN_IF_ERROR(fields.status());
  }
  return result;
}

absl::StatusOr<TrainingState> Parse(Safetensors file) {
  TD_ASSIGN_OR_RETURN(const Json json, ParseJson(file.metadata[kStateKey]));
  TD_RETURN_IF_ERROR(CheckFormatVersion(json, kTrainingStateFormatVersion));

  TrainingState state;
  VocabularyLayout layout{};
  JsonFields fields(json);
  fields.Read("step", state.step);
  fields.Read("updates", state.learner.updates);
  fields.Read("loss_scale", state.learner.loss_scale);
  fields.Read("validation_sha256", state.validation_hash);
  const Json& validations = fields.Get("validations");
  fields.Read("source_language", state.source_language);
  fields.Read("target_language", state.target_language);
  fields.Read("data_sha256", state.data_hash);
  fields.Read("vocabulary_layout", kVocabularyLayoutNames, layout);
  const Json& vocabularies = fields.Get("vocabularies");
  state.settings = DumpJson(fields.Get("settings"));
  const Json& architecture = fields.Get("architecture");
  state.adapter.rank = fields.ReadOr("adapter_rank", 0);
  if (state.adapter.rank != 0)
    fields.Read("adapted_layers", kAdaptedLayersNames, state.adapter.layers);
  state.language_models = fields.ReadOr("language_models", false);
  TD_RETURN_IF_ERROR(fields.status());
  TD_RETURN_IF_ERROR(
      CheckRange<int64_t>("updates", state.learner.updates, 0, state.step));
  TD_ASSIGN_OR_RETURN(state.validations, ParseValidations(validations));
  TD_ASSIGN_OR_RETURN(state.prompts, ReadPrompts(json));
  TD_ASSIGN_OR_RETURN(state.config, ModelConfigFromJson(architecture));
  TD_ASSIGN_OR_RETURN(
      state.vocabularies,
      LoadVocabularies(layout, state.config, "", [&](const std::string& name) {
        return DecodeFile(vocabularies, name);
      }));

  for (const auto& [prefix, member] : kGroups) {
    HostTensors& group = state.learner.*member;
    for (auto& [name, tensor] : file.tensors) {
      if (name.starts_with(prefix)) {
        group[name.substr(prefix.size())] = std::move(tensor);
      }
    }
    TD_RETURN_IF_ERROR(CheckGroup(state, group));
  }
  return state;
}

}  // namespace

absl::Status SaveTrainingState(const TrainingState& state,
                               const std::string& path) {
  Safetensors file;
  for (const auto& [prefix, member] : kGroups) {
    const HostTensors& group = state.learner.*member;
    TD_RETURN_IF_ERROR(CheckGroup(state, group));
    for (const auto& [name, tensor] : group) {
      file.tensors[absl::StrCat(prefix, name)] = tensor;
    }
  }
  Json validations = Json::array();
  for (const auto& [step, perplexity, bleu] : state.validations) {
    validations.push_back(
        {{"step", step}, {"perplexity", perplexity}, {"bleu", bleu}});
  }
  Json vocabularies;
  for (const auto& [name, bytes] : FilesOf(state.vocabularies))
    vocabularies[name] = absl::Base64Escape(bytes);
  TD_ASSIGN_OR_RETURN(const Json settings, ParseJson(state.settings));
  Json json = {{"format_version", kTrainingStateFormatVersion},
               {"step", state.step},
               {"updates", state.learner.updates},
               {"loss_scale", state.learner.loss_scale},
               {"validation_sha256", state.validation_hash},
               {"validations", validations},
               {"source_language", state.source_language},
               {"target_language", state.target_language},
               {"data_sha256", state.data_hash},
               {"settings", settings},
               {"architecture", ToJson(state.config)},
               {"vocabulary_layout",
                kVocabularyLayoutNames.Name(LayoutOf(state.vocabularies))},
               {"vocabularies", vocabularies}};
  if (state.adapter.rank > 0) {
    json["adapter_rank"] = state.adapter.rank;
    json["adapted_layers"] = kAdaptedLayersNames.Name(state.adapter.layers);
  }
  if (state.language_models) json["language_models"] = true;
  WritePrompts(state.prompts, json);
  file.metadata[kStateKey] = DumpJson(json);
  return WriteFile(path, Serialize(file));
}

absl::StatusOr<TrainingState> LoadTrainingState(const std::string& path) {
  TD_ASSIGN_OR_RETURN(Safetensors file, LoadSafetensors(path));
  return About(path, Parse(std::move(file)));
}

}  // namespace tokendrop
