#include "model/backends/aten/aten_decoders.h"

#include <ATen/DeviceAccelerator.h>
#include <ATen/ops/constant_pad_nd.h>
#include <c10/core/InferenceMode.h>
#include <c10/core/StreamGuard.h>
#include <c10/core/impl/VirtualGuardImpl.h>

#include <algorithm>
#include <bit>
#include <memory>
#include <optional>
#include <utility>

#include "base/status.h"
#include "model/backends/aten/aten_kernels.h"
#include "model/transformer/transformer.h"
#include "model/transformer/weight_reader.h"

namespace tokendrop {
namespace {

// Sends all the indices of a pass in one copy, and waits only for a step's
// candidates. On a GPU it has a stream of its own.
class AtenDecoder final : public StepDecoder {
 public:
  AtenDecoder(std::shared_ptr<const Transformer<AtenKernels>> transformer,
              AtenKernels kernels)
      : transformer_(std::move(transformer)),
        kernels_(std::move(kernels)),
        device_(transformer_->output().weight.device()),
        cache_(transformer_->config().decoder_layers) {}

  absl::Status Encode(const Sequences& sources,
                      absl::Span<const Slot> slots) override {
    return RunGuarded([&] {
      ExtendCache(slots);
      const at::Tensor& bias = transformer_->encoder_bias();
      const PaddedPlan plan(
          AttentionPlan::Between(sources, sources, /*causal=*/false),
          bias.defined());
      const std::vector<at::Tensor> sent = IndexTensors(
          {sources.ids, sources.Positions(), slots, plan.indices()}, device_);
      const at::Tensor encoded = transformer_->Encode(
          kernels_, Embedder(sent), kernels_.Plan(plan, sent[kOwnPlan], bias));
      for (int layer = 0; layer < std::ssize(cache_); ++layer) {
        cache_[layer].index_copy_(
            0, sent[kSlots],
            transformer_->SourceKeys(kernels_, layer, encoded));
      }
    });
  }

  absl::Status Step(const StepInput& input, int count,
                    std::vector<Candidate>& candidates) override {
    return RunGuarded([&] {
      ExtendCache(input.slots);
      const at::Tensor& bias = transformer_->decoder_bias();
      const PaddedPlan history(input.history, bias.defined());
      const PaddedPlan source(input.source);
      const std::vector<at::Tensor> sent =
          IndexTensors({input.ids, input.positions, input.slots,
                        history.indices(), source.indices(),
                        AtenKernels::BannedCells(input.banned), input.wanted},
                       device_);
      const auto to_history = kernels_.Plan(history, sent[kOwnPlan], bias);
      const auto to_source = kernels_.Plan(source, sent[kSourcePlan]);
      const at::Tensor decoded = transformer_->Decode(
          kernels_, Embedder(sent),
          [&](int layer, const at::Tensor& queries, const at::Tensor& keys) {
            return to_history(queries,
                              cache_[layer].index_copy_(0, sent[kSlots], keys));
          },
          [&](int layer, const at::Tensor& queries) {
            return to_source(queries, cache_[layer]);
          });
      AtenKernels::TopCandidates(transformer_->output(), decoded, count,
                                 sent[kBanned], sent[kWanted], candidates);
    });
  }

 private:
  // The lists of a pass, in the order in which they are sent.
  enum : uint8_t {
    kIds,
    kPositions,
    kSlots,
    kOwnPlan,
    kSourcePlan,
    kBanned,
    kWanted
  };

  std::function<at::Tensor(const AtenKernels::Linear&)> Embedder(
      const std::vector<at::Tensor>& sent) const {
    return [this, &sent](const AtenKernels::Linear& table) {
      return kernels_.Embed(table, sent[kIds], sent[kPositions]);
    };
  }

  // Without gradients, and with an error for what LibTorch throws.
  template <typename Work>
  absl::Status RunGuarded(Work work) {
    return CatchTorch([&] {
      if (device_.is_cuda() && !stream_) {
        stream_ = c10::impl::VirtualGuardImpl(device_.type())
                      .getStreamFromGlobalPool(device_);
      }
      const c10::OptionalStreamGuard on_stream(stream_);
      const c10::InferenceMode inference;
      work();
      return absl::OkStatus();
    });
  }

  // The batch's limits bound the cache. It reaches that size only if it must,
  // so that idle workers and models hold little.
  void ExtendCache(absl::Span<const Slot> slots) {
    const auto rows = static_cast<int64_t>(
        std::bit_ceil<uint32_t>(std::max(std::ranges::max(slots) + 1, 1024)));
    for (at::Tensor& layer : cache_) {
      if (layer.defined() && layer.size(0) >= rows) continue;
      const at::Tensor& like = transformer_->output().weight;
      const at::Tensor larger =
          like.new_empty({rows, 2L * transformer_->config().AttentionWidth()});
      if (layer.defined()) larger.narrow(0, 0, layer.size(0)).copy_(layer);
      layer = larger;
    }
  }

  std::shared_ptr<const Transformer<AtenKernels>> transformer_;
  AtenKernels kernels_;
  c10::Device device_;
  std::optional<c10::Stream> stream_;
  std::vector<at::Tensor> cache_;  // For each layer, [slots, 2 * width].
};

at::ScalarType TypeOf(Precision precision) {
  if (precision == Precision::kFp16) return at::kHalf;
  return precision == Precision::kBf16 ? at::kBFloat16 : at::kFloat;
}

// The fastest matrix products need a multiple of 8. The new ids are never
// chosen.
void PadVocabulary(const ModelConfig& config, Tensors& tensors) {
  const int64_t more = -config.target_vocabulary_size & 7;
  at::Tensor& table = tensors.at(OutputName(config));
  table = at::constant_pad_nd(table, {0, 0, 0, more});
  at::Tensor& bias = tensors.at(kOutputBias);
  bias = at::constant_pad_nd(bias, {0, more}, kNever);
}

}  // namespace

absl::StatusOr<DecoderFactory> PrepareAtenDecoders(const ModelConfig& config,
                                                   const WeightReader& read,
                                                   Device device,
                                                   Precision precision) {
  return CatchTorch([&]() -> absl::StatusOr<DecoderFactory> {
    const c10::Device place = TorchDevice(device);
    Tensors tensors;
    for (const TensorSpec& spec : TensorTable(config)) {
      TD_ASSIGN_OR_RETURN(const HostTensor tensor, ReadTensor(read, spec));
      tensors[spec.name] = ToDevice(tensor, place).to(TypeOf(precision));
    }
    PadVocabulary(config, tensors);
    const auto transformer = std::make_shared<const Transformer<AtenKernels>>(
        config, AtenWeights(tensors));
    const AtenKernels kernels(config, tensors.at(kOutputBias).options());
    // The decoders' streams do not wait for the one that made these.
    if (place.is_cuda())
      at::accelerator::getCurrentStream(place.index()).synchronize();
    return [transformer, kernels] {
      return std::make_unique<AtenDecoder>(transformer, kernels);
    };
  });
}

}  // namespace tokendrop
