#include "train/run/training_log.h"

#include "absl/strings/str_split.h"
#include "base/json_fields.h"
#include "base/os/files.h"
#include "train/run/run_files.h"

namespace tokendrop {

absl::StatusOr<TrainingLog> TrainingLog::Open(const std::string& folder,
                                              int64_t step) {
  const std::string path = JoinPath(folder, kLogFile);
  const std::string old = ReadFile(path).value_or("");
  std::string kept;
  for (const std::string_view line : absl::StrSplit(old, '\n')) {
    const Json entry = ParseJson(line).value_or(Json());
    JsonFields fields(entry);
    int64_t logged_step = 0;
    fields.Read("step", logged_step);
    if (fields.status().ok() && logged_step <= step) {
      absl::StrAppend(&kept, line, "\n");
    }
  }
  TD_RETURN_IF_ERROR(WriteFile(path, kept));
  return TrainingLog(path, EventFile(folder, step + 1));
}

void TrainingLog::Add(const StepResult& result, int64_t target_tokens,
                      absl::Duration time) {
  window_.tokens += target_tokens;
  window_.time += time;
  if (result.skipped) {
    ++window_.skipped;
    return;
  }
  ++window_.steps;
  LossTerms<double> losses = result.losses;
  for (size_t i = 0; i < kLossNames.size(); ++i)
    *window_.sums.losses.All()[i] += *losses.All()[i];
  window_.sums.gradient_norm += result.gradient_norm;
}

absl::Status TrainingLog::Write(const Entry& entry) {
  Window window = std::exchange(window_, {});
  // With no step to average, a mean is NaN, which is written as null.
  const double steps = window.steps;
  Json json = {{"step", entry.step},
               {"epoch", entry.epoch},
               {"learning_rate", entry.learning_rate}};
  for (size_t i = 0; i < kLossNames.size(); ++i) {
    const double sum = *window.sums.losses.All()[i];
    if (i < kUsualLosses || sum != 0) json[kLossNames[i]] = sum / steps;
  }
  json["gradient_norm"] = window.sums.gradient_norm / steps;
  json["skipped_steps"] = window.skipped;
  json["tokens_per_second"] =
      static_cast<double>(window.tokens) / absl::ToDoubleSeconds(window.time);
  if (entry.validation) {
    json["valid_perplexity"] = entry.validation->perplexity;
    json["valid_bleu"] = entry.validation->bleu;
  }
  EventFile::Scalars scalars;
  for (const auto& [key, value] : json.items()) {
    if (key != "step") scalars.emplace_back(key, value.get<float>());
  }
  TD_RETURN_IF_ERROR(events_.Write(entry.step, scalars));
  return AppendToFile(path_, DumpJson(json) + "\n");
}

}  // namespace tokendrop
