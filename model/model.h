#ifndef TOKENDROP_MODEL_MODEL_H_
#define TOKENDROP_MODEL_MODEL_H_

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/language.h"
#include "core/status.h"
#include "model/backends/device.h"
#include "model/checkpoint/checkpoint.h"
#include "model/search/search_batch.h"

namespace tokendrop {

class Glossary;

// A checkpoint made ready to translate. Immutable, so threads may share it;
// each decodes in a batch of its own.
struct Model {
  ModelConfig config;
  std::string source_language;  // With `prompts`, those of the default one.
  std::string target_language;
  std::string hash;
  int64_t parameters = 0;
  Vocabularies vocabularies;
  std::vector<Prompt> prompts;
  Device device;
  Precision precision = Precision::kFp32;
  std::string backend;  // "cpu", "aten" or "cuda".
  DecoderFactory new_decoder;
  BatchLimits batch_limits;

  // For every text in the default direction. May be null.
  std::shared_ptr<const Glossary> glossary;

  // For a model without prompts, its own languages and no prefix. Refuses a
  // direction that the model is known to lack.
  absl::StatusOr<Prompt> PromptFor(const Direction& wanted) const {
    const Direction own{source_language, target_language};
    if (!prompts.empty()) return ChoosePrompt(prompts, wanted, own);
    // A model of several languages may name only their group.
    const Direction known{PrimaryLanguage(own.source),
                          PrimaryLanguage(own.target)};
    TD_RETURN_IF_ERROR(ChooseDirection({known}, wanted).status());
    return Prompt{.direction = own};
  }

  bool IsKnownToServe(const Direction& wanted) const {
    std::vector<Direction> offered;
    offered.reserve(prompts.size());
    for (const Prompt& prompt : prompts) offered.push_back(prompt.direction);
    return tokendrop::IsKnownToServe(
        offered, {source_language, target_language}, wanted);
  }

  std::string HashFor(const Prompt& prompt) const {
    return prompts.empty() ? hash : HashIn(prompt.direction, hash);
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
