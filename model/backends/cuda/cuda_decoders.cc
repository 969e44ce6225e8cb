#include "model/backends/cuda/cuda_decoders.h"

#include <algorithm>
#include <map>
#include <utility>

#include "base/status.h"
#include "model/backends/cuda/cuda_weights.h"
#include "model/backends/cuda/packed_rows.h"
#include "model/transformer/transformer.h"

namespace tokendrop {
namespace {

// The cache starts with room for this many tokens, so that a few sentences at a
// time never make it move.
constexpr size_t kFewestSlots = 4096;
constexpr size_t kFewestIndexBytes = 1 << 20;

// A step is one copy to the card, one CUDA graph and one copy back.
class CudaDecoder final : public StepDecoder {
 public:
  CudaDecoder(std::shared_ptr<const Transformer<CudaKernels>> transformer,
              gpu::Memory positions, std::unique_ptr<gpu::Stream> stream)
      : transformer_(std::move(transformer)),
        stream_(std::move(stream)),
        kernels_(transformer_->config(), std::move(positions), *stream_),
        cache_(transformer_->config().decoder_layers) {}

  absl::Status Encode(const Sequences& sources,
                      absl::Span<const Slot> slots) override {
    stream_->Wait();  // The last pass's indices may not have left yet.
    ExtendCache(slots);
    Run(encoder_, gpu::EncoderRows{&sources, slots}, [this] { EncodeRows(); });
    return stream_->status();
  }

  absl::Status Step(const StepInput& input, int count,
                    std::vector<Candidate>& candidates) override {
    const size_t found = input.ids.size() * count;
    const size_t bytes = found * sizeof(gpu::Choice);
    ExtendCache(input.slots);
    Reserve(choices_, bytes);
    Run(decoder_, gpu::DecoderRows{&input, count}, [this] { DecodeRows(); });
    stream_->Copy(choices_.on_card.as<void>(), choices_.on_host.as<void>(),
                  bytes);
    stream_->Wait();
    TD_RETURN_IF_ERROR(stream_->status());
    const auto* choices = choices_.on_host.as<gpu::Choice>();
    candidates.resize(found);
    std::transform(choices, choices + found, candidates.begin(),
                   [](gpu::Choice choice) {
                     return Candidate{choice.id, choice.log_probability};
                   });
    return absl::OkStatus();
  }

 private:
  using Matrix = CudaKernels::Matrix;

  struct Mirror {
    gpu::Buffer on_host{gpu::Side::kHost};
    gpu::Buffer on_card;
  };
  struct Pass {
    Mirror indices;

    // By the number of rows. Null for one that has run, but is not recorded
    // yet.
    std::map<int, std::function<void()>> recordings;
  };

  void ForgetRecordings() {
    encoder_.recordings.clear();
    decoder_.recordings.clear();
  }

  void Reserve(Mirror& mirror, size_t bytes) {
    bytes = std::max(bytes, kFewestIndexBytes);
    mirror.on_host.Reserve(*stream_, bytes);
    if (mirror.on_card.Reserve(*stream_, bytes)) ForgetRecordings();
  }

  void ExtendCache(absl::Span<const Slot> slots) {
    const size_t bytes =
        std::max<size_t>(std::ranges::max(slots) + 1, kFewestSlots) * 2 *
        transformer_->config().AttentionWidth() * gpu::SizeOf(stream_->type());
    for (gpu::Buffer& layer : cache_) {
      if (layer.Extend(*stream_, bytes)) ForgetRecordings();
    }
  }

  // The first pass of a size runs unrecorded, as it may have to allocate.
  template <typename Rows>
  void Run(Pass& pass, const Rows& rows, absl::FunctionRef<void()> work) {
    Mirror& indices = pass.indices;
    Reserve(indices, rows.bytes());
    if (!stream_->status().ok()) return;
    rows.Write(indices.on_host.as<gpu::Row>());
    stream_->Copy(indices.on_host.as<void>(), indices.on_card.as<void>(),
                  rows.bytes());
    const int count = gpu::PaddedRows(rows.count());
    kernels_.BeginPass(indices.on_card.as<gpu::Row>(), count);
    if (const auto found = pass.recordings.find(count);
        found != pass.recordings.end()) {
      if (!found->second) found->second = stream_->Record(work);
      if (found->second) {
        found->second();
        return;
      }
    }
    work();
    if (kernels_.TakeMoved()) ForgetRecordings();
    pass.recordings[count] = nullptr;
  }

  void EncodeRows() {
    const Matrix encoded = transformer_->Encode(
        kernels_, [&](const auto& table) { return kernels_.Embed(table); },
        [&](const Matrix& queries, const Matrix& keys) {
          return kernels_.AttendToRows(queries, keys,
                                       transformer_->encoder_bias());
        });
    for (int layer = 0; layer < std::ssize(cache_); ++layer) {
      kernels_.Store(transformer_->SourceKeys(kernels_, layer, encoded),
                     cache_[layer].as<void>());
    }
  }

  void DecodeRows() {
    const Matrix decoded = transformer_->Decode(
        kernels_, [&](const auto& table) { return kernels_.Embed(table); },
        [&](int layer, const Matrix& queries, const Matrix& keys) {
          return kernels_.AttendToHistory(queries, keys,
                                          transformer_->decoder_bias(),
                                          cache_[layer].as<void>());
        },
        [&](int layer, const Matrix& queries) {
          return kernels_.AttendToSource(queries, cache_[layer].as<void>());
        });
    kernels_.Choose(transformer_->output(), decoded,
                    choices_.on_card.as<gpu::Choice>());
  }

  std::shared_ptr<const Transformer<CudaKernels>> transformer_;
  std::unique_ptr<gpu::Stream> stream_;
  CudaKernels kernels_;
  std::vector<gpu::Buffer> cache_;  // For each layer.
  Mirror choices_;
  Pass encoder_;
  Pass decoder_;
};

}  // namespace

absl::Status CheckCudaShape(const ModelConfig& config) {
  const int head_width = config.HeadWidth();
  if (head_width % gpu::kPack == 0 && config.width % gpu::kPack == 0 &&
      config.feed_forward_width % gpu::kPack == 0 &&
      head_width <= gpu::kMostHeadWidth && config.width <= gpu::kMostWidth) {
    return absl::OkStatus();
  }
  return Invalid(
      "our CUDA kernels need widths that are multiples of ", gpu::kPack,
      ", up to ", gpu::kMostHeadWidth, " for a head and ", gpu::kMostWidth,
      " for the model; this model has width ", config.width, ", head width ",
      head_width, " and feed-forward width ", config.feed_forward_width);
}

gpu::NumberType NumberTypeOf(Precision precision) {
  using enum gpu::NumberType;
  if (precision == Precision::kFp16) return kHalf;
  return precision == Precision::kBf16 ? kBFloat16 : kFloat;
}

absl::StatusOr<DecoderFactory> PrepareCudaDecoders(
    const ModelConfig& config, const WeightReader& read,
    const gpu::StreamFactory& new_stream) {
  TD_RETURN_IF_ERROR(CheckCudaShape(config));
  const std::unique_ptr<gpu::Stream> stream = new_stream();
  CudaWeights weights(TensorTable(config), read, *stream);
  const auto transformer =
      std::make_shared<const Transformer<CudaKernels>>(config, weights);
  const gpu::Memory positions = weights.LoadExact(PositionTable(config).values);
  TD_RETURN_IF_ERROR(weights.status());
  return [transformer, positions, new_stream] {
    return std::make_unique<CudaDecoder>(transformer, positions, new_stream());
  };
}

}  // namespace tokendrop
