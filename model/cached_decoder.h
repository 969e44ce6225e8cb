#ifndef TOKENDROP_MODEL_CACHED_DECODER_H_
#define TOKENDROP_MODEL_CACHED_DECODER_H_

#include <memory>
#include <utility>
#include <vector>

#include "model/step_decoder.h"
#include "model/transformer.h"

namespace tokendrop {

// Keeps each token's keys and values in the slot that search names, so that
// they are computed once and never moved.
template <typename Kernels>
class CachedDecoder final : public StepDecoder {
 public:
  CachedDecoder(std::shared_ptr<const Transformer<Kernels>> transformer,
                std::unique_ptr<Kernels> kernels)
      : transformer_(std::move(transformer)),
        kernels_(std::move(kernels)),
        cache_(transformer_->config().decoder_layers) {}

  absl::Status Encode(const Sequences& sources,
                      absl::Span<const Slot> slots) override {
    return Kernels::Infer([&] {
      const Matrix encoded = transformer_->Encode(*kernels_, sources);
      const auto destination = kernels_->Locate(slots);
      for (int layer = 0; layer < std::ssize(cache_); ++layer) {
        kernels_->Store(transformer_->SourceKeys(*kernels_, layer, encoded),
                        destination, cache_[layer]);
      }
    });
  }

  absl::Status Step(const StepInput& input, int count,
                    std::vector<Candidate>& candidates) override {
    return Kernels::Infer([&] {
      const auto destination = kernels_->Locate(input.slots);
      const auto to_history = kernels_->Plan(input.history);
      const auto to_source = kernels_->Plan(input.source);
      const Matrix decoded = transformer_->Decode(
          *kernels_, input.ids, input.positions,
          [&](int layer, const Matrix& queries, const Matrix& keys) {
            kernels_->Store(keys, destination, cache_[layer]);
            return to_history(queries, cache_[layer]);
          },
          [&](int layer, const Matrix& queries) {
            return to_source(queries, cache_[layer]);
          });
      kernels_->TopCandidates(transformer_->output(), decoded, count,
                              input.banned, candidates);
    });
  }

 private:
  using Matrix = typename Kernels::Matrix;

  std::shared_ptr<const Transformer<Kernels>> transformer_;
  std::unique_ptr<Kernels> kernels_;
  std::vector<typename Kernels::Cache> cache_;  // For each layer.
};

}  // namespace tokendrop

#endif  // TOKENDROP_MODEL_CACHED_DECODER_H_
