#include "model/cached_decoder.h"

#include <c10/core/InferenceMode.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "model/tensors.h"
#include "model/transformer.h"

namespace tokendrop {
namespace {

class CachedDecoder final : public StepDecoder {
 public:
  explicit CachedDecoder(std::shared_ptr<const Transformer> transformer)
      : transformer_(std::move(transformer)),
        cache_(transformer_->config().decoder_layers) {}

  absl::Status Encode(const Sequences& sources,
                      absl::Span<const Slot> slots) override {
    return CatchTorch([&] {
      const c10::InferenceMode inference;
      const at::Tensor encoded = transformer_->Encode(sources);
      const Destination destination = Locate(slots);
      for (int layer = 0; layer < std::ssize(cache_); ++layer) {
        Store(layer, transformer_->SourceKeys(layer, encoded), destination);
      }
      return absl::OkStatus();
    });
  }

  absl::Status Step(const StepInput& input, int count,
                    absl::Span<const TokenId> banned,
                    std::vector<Candidate>& candidates) override {
    return CatchTorch([&] {
      const c10::InferenceMode inference;
      const Destination destination = Locate(input.slots);
      const Attention to_history = transformer_->Plan(input.history);
      const Attention to_source = transformer_->Plan(input.source);
      const at::Tensor decoded = transformer_->Decode(
          input.ids, input.positions,
          {.attend_to_history =
               [&](int i, const at::Tensor& queries, const at::Tensor& keys) {
                 Store(i, keys, destination);
                 return to_history(queries, cache_[i]);
               },
           .attend_to_source =
               [&](int i, const at::Tensor& queries) {
                 return to_source(queries, cache_[i]);
               }});
      transformer_->kernels().TopCandidates(transformer_->Logits(decoded),
                                            count, banned, candidates);
      return absl::OkStatus();
    });
  }

 private:
  struct Destination {
    at::Tensor slots;
    int64_t capacity_needed;
  };

  Destination Locate(absl::Span<const Slot> slots) const {
    return {.slots = IndexTensor(slots, transformer_->device()),
            .capacity_needed = std::ranges::max(slots) + 1};
  }

  void Store(int layer, const at::Tensor& keys, const Destination& where) {
    at::Tensor& cache = cache_[layer];
    if (!cache.defined() || cache.size(0) < where.capacity_needed) {
      const at::Tensor larger =
          keys.new_empty({2 * where.capacity_needed, keys.size(1)});
      if (cache.defined()) larger.narrow(0, 0, cache.size(0)).copy_(cache);
      cache = larger;
    }
    cache.index_copy_(0, where.slots, keys);
  }

  std::shared_ptr<const Transformer> transformer_;
  std::vector<at::Tensor> cache_;  // For each layer, [slots, 2 * width].
};

}  // namespace

absl::StatusOr<DecoderFactory> PrepareDecoders(const ModelConfig& config,
                                               HostTensors weights,
                                               Device device,
                                               KernelChoice kernels) {
  return CatchTorch([&]() -> absl::StatusOr<DecoderFactory> {
    const c10::InferenceMode inference;
    Tensors tensors;
    for (auto& [name, tensor] : weights) {
      tensors[name] = ToDevice(std::exchange(tensor, {}), TorchDevice(device));
    }
    const bool tuned = device.is_cpu() && kernels == KernelChoice::kFastest;
    auto transformer = std::make_shared<const Transformer>(
        config, tensors, tuned ? CpuKernels() : AtenKernels());
    return
        [transformer] { return std::make_unique<CachedDecoder>(transformer); };
  });
}

}  // namespace tokendrop
