#include "model/checkpoint/average.h"

#include <map>
#include <vector>

#include "base/json_fields.h"
#include "model/checkpoint/model_hash.h"
#include "model/checkpoint/vocabulary_files.h"

namespace tokendrop {
namespace {

absl::Status CheckAlike(const CheckpointInfo& a, const CheckpointInfo& b) {
  const Json ours = ToJson(a.config);
  const Json theirs = ToJson(b.config);
  Json keys = ours;  // Either may leave out a key that is at its default.
  keys.update(theirs);
  for (const auto& [key, unused] : keys.items()) {
    const Json one = ours.value(key, Json());
    const Json other = theirs.value(key, Json());
    if (one == other) continue;
    return Invalid(key, " is ", DumpJson(one), " in one and ", DumpJson(other),
                   " in the other");
  }
  const Direction one{a.source_language, a.target_language};
  const Direction other{b.source_language, b.target_language};
  if (a.prompts != b.prompts || (!Serves(one, other) && !Serves(other, one)))
    return Invalid("their directions differ");
  if (HashOf(a.vocabularies) == HashOf(b.vocabularies)) return absl::OkStatus();
  return Invalid("their vocabularies differ");
}

// What decided the weights that a run began with, as far as it says.
Json OriginOf(const CheckpointInfo& info) {
  const Json training = ParseJson(info.training).value_or(Json());
  JsonFields settings(JsonFields(training).Get("settings"));
  std::string init;
  settings.Read("init", init);
  return init.empty() ? settings.Get("seed") : Json(init);
}

// Runs from two seeds share nothing. Two initial models may, as when one was
// trained from the other.
absl::Status CheckOrigins(const CheckpointInfo& before, CheckpointInfo& info,
                          const std::string& folder) {
  const Json earlier = OriginOf(before);
  const Json own = OriginOf(info);
  if (earlier == own) return absl::OkStatus();
  const std::string fact =
      folder + " began from other weights than the one before it";
  if (earlier.is_number() && own.is_number())
    return Invalid(fact, ", by another `seed`, so their mean cannot translate");
  info.warnings.push_back(
      fact + "; their mean translates only if they share an ancestor");
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Checkpoint> AverageCheckpoints(
    absl::Span<const std::string> folders,
    absl::FunctionRef<absl::StatusOr<Checkpoint>(const std::string&)> load) {
  if (folders.empty()) return Invalid("there is no checkpoint to average");
  Checkpoint mean;
  std::map<std::string, std::vector<double>> sums;
  Json hashes = Json::array();
  for (const std::string& folder : folders) {
    const CheckpointInfo before = mean.info;
    TD_ASSIGN_OR_RETURN(mean, load(folder));
    mean.info.warnings.insert(mean.info.warnings.begin(),
                              before.warnings.begin(), before.warnings.end());
    if (!sums.empty()) {
      TD_RETURN_IF_ERROR(
          About(absl::StrCat("cannot average ", folders[0], " and ", folder),
                CheckAlike(before, mean.info)));
      TD_RETURN_IF_ERROR(CheckOrigins(before, mean.info, folder));
    }
    hashes.push_back(HashOf(mean));
    for (const auto& [name, tensor] : mean.weights) {
      std::vector<double>& sum = sums[name];
      sum.resize(tensor.values.size());
      for (size_t i = 0; i < sum.size(); ++i) sum[i] += tensor.values[i];
    }
  }
  const auto count = static_cast<double>(folders.size());
  for (auto& [name, tensor] : mean.weights) {
    const std::vector<double>& sum = sums[name];
    for (size_t i = 0; i < sum.size(); ++i)
      tensor.values[i] = static_cast<float>(sum[i] / count);
  }
  TD_ASSIGN_OR_RETURN(Json training, ParseJson(mean.info.training));
  if (!training.is_object()) training = Json::object();
  training["averaged"] = hashes;
  mean.info.training = DumpJson(training);
  return mean;
}

}  // namespace tokendrop
