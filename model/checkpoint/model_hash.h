#ifndef TOKENDROP_MODEL_CHECKPOINT_MODEL_HASH_H_
#define TOKENDROP_MODEL_CHECKPOINT_MODEL_HASH_H_

#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "base/sha256.h"
#include "model/checkpoint/checkpoint.h"
#include "model/transformer/tensor_table.h"

namespace tokendrop {

// Computes a model's hash from the reads that load it, so that its weights are
// read once. The hash identifies the architecture, vocabularies, source
// language, prompts and weights.
//
// Tensors count in the order of TensorTable. Values that are read before their
// turn wait in memory, so large tensors should be loaded in that order.
class HashingReader {
 public:
  // `checkpoint` must outlive this.
  explicit HashingReader(const LazyCheckpoint& checkpoint);

  // As a WeightReader.
  absl::Status Read(const std::string& name, int64_t first,
                    absl::Span<float> values);

  // Reads whatever is still missing. Call it once.
  absl::StatusOr<std::string> Finish();

 private:
  using Place = std::pair<size_t, int64_t>;  // In `table_`, and in the tensor.

  void Add(absl::Span<const float> values);

  const WeightReader* read_;
  std::vector<TensorSpec> table_;
  std::map<std::string, size_t> numbers_;
  Sha256 hash_;
  Place next_;
  std::map<Place, std::vector<float>> waiting_;
};

absl::StatusOr<std::string> HashOf(const LazyCheckpoint& checkpoint);
std::string HashOf(const Checkpoint& checkpoint);

// Of the weights' values alone, so it is the same in whatever files they come.
absl::StatusOr<std::string> HashOfWeights(const ModelConfig& config,
                                          const WeightReader& read);

}  // namespace tokendrop

#endif  // TOKENDROP_MODEL_CHECKPOINT_MODEL_HASH_H_
