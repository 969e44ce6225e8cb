#include "client/systems/batch_translator.h"

#include "base/json_fields.h"
#include "flags/console/progress.h"

namespace tokendrop {
namespace {

constexpr EnumNames<FinishReason, 3> kFinishReasonNames{
    "finish reason", {"end", "length_limit", "empty_source"}};

constexpr std::array<const char*, 2 + kFaults> kMarks = {
    "with a sentence too long for the model, translated in parts",
    "whose translation was stopped at its length limit",
    "whose translation lost or changed a number",
    "whose translation lost a placeholder, link or emoji",
    "whose translation repeats itself",
    "that came back untranslated",
    "whose translation has a very odd length",
    "that collapsed"};

}  // namespace

void Tally::Add(const Translation& translation) {
  ++seen_;
  std::array<bool, 2 + kFaults> has = {
      translation.source_was_cut,
      translation.finish_reason == FinishReason::kLengthLimit};
  for (const Warning& warning : translation.warnings)
    has[2 + static_cast<size_t>(warning.kind)] = true;
  for (size_t i = 0; i < has.size(); ++i) {
    if (has[i] && marks_[i].count++ == 0) marks_[i].first = seen_;
  }
}

void Tally::Report() const {
  for (size_t i = 0; i < marks_.size(); ++i) {
    if (marks_[i].count == 0) continue;
    Warn(absl::StrCat(unit_, "s ", kMarks[i], ": ", marks_[i].count,
                      ", the first being ", unit_, " ", marks_[i].first));
  }
}

BatchTranslator::BatchTranslator(const System& system, TranslateOptions options,
                                 std::string unit, Take take)
    : system_(&system),
      options_(std::move(options)),
      tally_(std::move(unit)),
      pipeline_(system.calls_at_once,
                [this, take = std::move(take)](
                    const std::vector<Translation>& translations) {
                  for (const Translation& translation : translations)
                    tally_.Add(translation);
                  return take(translations);
                }) {}

absl::Status BatchTranslator::Add(absl::Span<const std::string> texts) {
  while (!texts.empty()) {
    const auto part = texts.subspan(0, batch_size());
    TD_RETURN_IF_ERROR(pipeline_.Add(
        [this, before = sent_, batch = std::vector(part.begin(), part.end())](
            const CallContext& call) {
          auto result = system_->translator->Translate(batch, options_, call);
          if (!result.ok())
            result = Renumber(result.status(), before, tally_.unit());
          return result;
        }));
    sent_ += std::ssize(part);
    texts.remove_prefix(part.size());
  }
  return absl::OkStatus();
}

absl::Status BatchTranslator::Finish() {
  TD_RETURN_IF_ERROR(Flush());
  tally_.Report();
  return absl::OkStatus();
}

std::string ToJsonLine(const Translation& translation, bool has_score) {
  Json alternatives = Json::array();
  for (const Alternative& other : translation.alternatives) {
    alternatives.push_back({{"text", other.text}, {"score", other.score}});
  }
  Json warnings = Json::array();
  for (const Warning& warning : translation.warnings) {
    warnings.push_back(
        {{"kind", kFaultNames.Name(warning.kind)}, {"text", warning.text}});
  }
  return DumpJson(
      {{"text", translation.text},
       {"score", has_score ? Json(translation.score) : Json()},
       {"finish_reason", kFinishReasonNames.Name(translation.finish_reason)},
       {"source_was_cut", translation.source_was_cut},
       {"alternatives", alternatives},
       {"warnings", warnings}});
}

}  // namespace tokendrop
