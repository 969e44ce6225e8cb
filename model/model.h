#ifndef TOKENDROP_MODEL_MODEL_H_
#define TOKENDROP_MODEL_MODEL_H_

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "api/model_languages.h"
#include "base/language.h"
#include "base/status.h"
#include "model/backends/device.h"
#include "model/checkpoint/checkpoint.h"
#include "model/search/search_batch.h"
#include "model/vocabulary/prompt.h"

namespace tokendrop {

class Glossary;

// A checkpoint made ready to translate. Immutable, so threads may share it;
// each decodes in a batch of its own.
struct Model {
  ModelConfig config;
  ModelLanguages languages;  // Its directions are those of `prompts`.
  std::string hash;
  int64_t parameters = 0;
  Vocabularies vocabularies;
  std::vector<Prompt> prompts;  // As from WithEveryPrompt; see SetPrompts.
  Device device;
  Precision precision = Precision::kFp32;
  std::string backend;  // "cpu", "aten" or "cuda".
  DecoderFactory new_decoder;
  BatchLimits batch_limits;

  // Each is for every text in its direction.
  std::vector<Scoped<Glossary>> glossaries;

  void SetPrompts(std::vector<Prompt> all) {
    prompts = std::move(all);
    languages = LanguagesOf(prompts, languages.usual, *vocabularies.source);
  }

  // Its direction is that of ModelLanguages::Choose. It has no prefix if the
  // model needs none, or if the texts' own tags are to name their targets.
  absl::StatusOr<Prompt> PromptFor(const Direction& wanted) const {
    TD_ASSIGN_OR_RETURN(const Direction chosen, languages.Choose(wanted));
    Prompt prompt;
    if (!prompts.empty() && !chosen.target.empty()) {
      TD_ASSIGN_OR_RETURN(prompt, ChoosePrompt(prompts, chosen));
    }
    prompt.direction = chosen;
    return prompt;
  }

  std::unique_ptr<SearchBatch> NewBatch() const {
    return std::make_unique<SearchBatch>(
        new_decoder,
        SearchTokens{vocabularies.target->special(), config.start_token},
        batch_limits);
  }
};

// `precision` must be one that ChoosePrecision gives for `device`.
absl::StatusOr<std::shared_ptr<const Model>> PrepareModel(
    const LazyCheckpoint& checkpoint, Device device = {},
    Precision precision = Precision::kFp32,
    GpuBackend backend = GpuBackend::kAten);

}  // namespace tokendrop

#endif  // TOKENDROP_MODEL_MODEL_H_
