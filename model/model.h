#ifndef TOKENDROP_MODEL_MODEL_H_
#define TOKENDROP_MODEL_MODEL_H_

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "model/backends/device.h"
#include "model/checkpoint/checkpoint.h"
#include "model/search/search_batch.h"

namespace tokendrop {

// A checkpoint made ready to translate. Immutable, so threads may share it;
// each decodes in a batch of its own.
struct Model {
  ModelConfig config;
  std::string source_language;
  std::string target_language;
  std::string hash;
  int64_t parameters = 0;
  Vocabularies vocabularies;
  Device device;
  Precision precision = Precision::kFp32;
  std::string backend;  // "cpu", "aten" or "cuda".
  DecoderFactory new_decoder;
  BatchLimits batch_limits;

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
