#ifndef TOKENDROP_MODEL_MODEL_H_
#define TOKENDROP_MODEL_MODEL_H_

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "model/cached_decoder.h"
#include "model/checkpoint.h"
#include "model/search_batch.h"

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
  DecoderFactory new_decoder;

  std::unique_ptr<SearchBatch> NewBatch() const {
    // In source tokens times beam. A CPU core is fastest while a step's data
    // fit its cache; a GPU needs thousands of rows to be kept busy.
    const int capacity = device.is_cpu() ? 1536 : 32768;
    return std::make_unique<SearchBatch>(
        new_decoder(), vocabularies.target->special(), capacity);
  }
};

absl::StatusOr<std::shared_ptr<const Model>> PrepareModel(Checkpoint checkpoint,
                                                          Device device);

}  // namespace tokendrop

#endif  // TOKENDROP_MODEL_MODEL_H_
