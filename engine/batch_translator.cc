#include "engine/batch_translator.h"

#include <utility>

namespace tokendrop {
namespace {

constexpr std::array<const char*, 2 + kFaultNames.names.size()> kMarks = {
    "with a sentence too long for the model, translated in parts",
    "whose translation was stopped at its length limit",
    "whose translation lost or changed a number",
    "whose translation lost a placeholder, link or emoji",
    "whose translation repeats itself",
    "that came back untranslated",
    "whose translation has a very odd length",
    "that collapsed",
    "whose translation changed a unit or a currency",
    "whose translation seems to leave something out",
    "translated in pieces, or not at all, to keep their placeholders and tags",
    "that are in another language, or came back in one"};

}  // namespace

BatchTranslator::BatchTranslator(const System& system,
                                 const SearchOptions& search, std::string unit,
                                 Take take, CallContext call)
    : system_(&system),
      options_{system.direction, search, system.handling},
      unit_(std::move(unit)),
      pipeline_(
          system.calls_at_once,
          [this, take = std::move(take)](
              const std::vector<Translation>& translations) {
            for (const Translation& translation : translations)
              CountMarks(translation);
            return take(translations);
          },
          std::move(call)) {}

absl::Status BatchTranslator::Add(absl::Span<const std::string> texts) {
  while (!texts.empty()) {
    const auto part = texts.subspan(0, batch_size());
    TD_RETURN_IF_ERROR(pipeline_.Add(
        [this, before = sent_, batch = std::vector(part.begin(), part.end())](
            const CallContext& call) {
          auto result = system_->translator->Translate(batch, options_, call);
          if (!result.ok()) result = Renumber(result.status(), before, unit_);
          return result;
        }));
    sent_ += std::ssize(part);
    texts.remove_prefix(part.size());
  }
  return absl::OkStatus();
}

void BatchTranslator::CountMarks(const Translation& translation) {
  ++taken_;
  std::array<bool, kMarks.size()> has = {
      translation.source_was_cut,
      translation.finish_reason == FinishReason::kLengthLimit};
  for (const Warning& warning : translation.warnings)
    has[2 + static_cast<size_t>(warning.kind)] = true;
  for (size_t i = 0; i < has.size(); ++i) {
    if (has[i] && marks_[i].count++ == 0) marks_[i].first = taken_;
  }
}

std::vector<std::string> BatchTranslator::Warnings() const {
  std::vector<std::string> warnings;
  for (size_t i = 0; i < marks_.size(); ++i) {
    if (marks_[i].count == 0) continue;
    warnings.push_back(absl::StrCat(unit_, "s ", kMarks[i], ": ",
                                    marks_[i].count, ", the first being ",
                                    unit_, " ", marks_[i].first));
  }
  return warnings;
}

}  // namespace tokendrop
