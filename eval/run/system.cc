#include "eval/run/system.h"

#include <utility>

#include "base/status.h"

namespace tokendrop {
namespace {

Subject SubjectOf(const System& system, const EvalOptions& options) {
  Subject subject{.translator = system.translator.get()};
  if (options.unit == NoiseUnit::kPiece && system.pieces)
    subject.segmenter = system.pieces;
  return subject;
}

}  // namespace

System System::Outside(ModelInfo info, std::shared_ptr<Translator> translator) {
  return {.info = std::move(info),
          .handling = TextOptions::Raw(),
          .is_outside = true,
          .translator = std::move(translator)};
}

absl::Status System::Direct(const Direction& wanted) {
  const ModelLanguages languages = info.Languages();
  TD_ASSIGN_OR_RETURN(direction, languages.Choose(wanted));
  info.source_language = direction.source;
  if (!direction.target.empty()) info.target_language = direction.target;
  info.hash = languages.HashFor(direction, info.hash);
  if (wanted.source == kAutoLanguage) direction.source = kAutoLanguage;
  return absl::OkStatus();
}

EvalOptions System::Own(EvalOptions options) const {
  options.translate.direction = direction;
  options.translate.text = handling;
  return options;
}

SystemSettings System::Settings() const {
  SystemSettings settings = SystemSettings::Of(handling);
  settings.is_ours = !is_outside;
  if (!settings.IsRaw()) settings.text_version = text_version;
  settings.precision = info.precision;
  settings.version = version;
  return settings;
}

absl::StatusOr<std::vector<Chunk>> System::PlanParts(
    absl::Span<const Example> examples, const EvalOptions& options,
    const CallContext& call) const {
  return PlanChunks(examples, options, SubjectOf(*this, options).segmenter,
                    {.sentences = SentencesFor(kChunkInputs, options),
                     .bytes = 4 << 20,
                     .remembered = kRememberedInputs},
                    call);
}

absl::StatusOr<Counts> System::Count(const Chunk& chunk,
                                     const EvalOptions& options,
                                     bool keep_texts,
                                     const CallContext& call) const {
  if (count_elsewhere) return count_elsewhere(chunk, options, keep_texts, call);
  const Subject subject = SubjectOf(*this, options);
  // Each call to an outside program may load its model anew.
  if (is_outside) return CountChunk(subject, chunk, options, keep_texts, call);
  TD_ASSIGN_OR_RETURN(const auto parts, PlanParts(chunk, options, call));
  Counts all;
  for (const Chunk& part : parts) {
    TD_ASSIGN_OR_RETURN(Counts counts,
                        CountChunk(subject, part, options, keep_texts, call));
    all.Add(std::move(counts), options.fragile_sentences);
  }
  return all;
}

}  // namespace tokendrop
