#include "model/backends/cpu/cpu_decoders.h"

#include <memory>
#include <new>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "base/status.h"
#include "model/backends/cpu/cpu_kernels.h"
#include "model/backends/cpu/cpu_weights.h"
#include "model/transformer/transformer.h"

namespace tokendrop {
namespace {

// Runs `work`, and turns a lack of memory into an error.
absl::Status RunGuarded(absl::FunctionRef<void()> work) {
  try {
    work();
  } catch (const std::bad_alloc&) {
    return absl::ResourceExhaustedError("out of memory");
  }
  return absl::OkStatus();
}

Packing PackingOf(const ModelConfig& config, Precision precision) {
  if (precision != Precision::kInt8) return Packing::kFp32;
  // Values too large for fp16 come from a few channels.
  return config.fits_fp16 ? Packing::kInt8 : Packing::kRotatedInt8;
}

bool HasRelu(const ModelConfig& config) {
  return config.activation == Activation::kRelu && !config.gated;
}

// A narrower model's keys stay in the processor's cache as they are.
bool GainsByRoundedKeys(const ModelConfig& config, Precision precision) {
  return precision == Precision::kInt8 && config.width >= 256;
}

FirstPass FirstPassOf(const ModelConfig& config, Precision precision) {
  // With fewer pieces or a narrower model, the logits are a small part of a
  // step, and a sketch is too rough.
  constexpr int kLeastPieces = 24'000;
  constexpr int kLeastWidth = 512;
  if (config.target_vocabulary_size < kLeastPieces ||
      config.width < kLeastWidth || config.width % OutputTable::kInputUnit != 0)
    return FirstPass::kNone;
  if (precision == Precision::kInt8) return FirstPass::kSketch;
  // Only the first T5 scales its output. It was trained without label
  // smoothing, which leaves other models with too many pieces within a screen's
  // reach.
  return config.scale_output ? FirstPass::kScreen : FirstPass::kNone;
}

// Keeps each token's keys and values in the slot that search names, so that
// they are computed once and never moved.
class CpuDecoder final : public StepDecoder {
 public:
  CpuDecoder(std::shared_ptr<const Transformer<CpuKernels>> transformer,
             std::unique_ptr<CpuKernels> kernels, bool in_bytes)
      : transformer_(std::move(transformer)),
        kernels_(std::move(kernels)),
        cache_(transformer_->config().decoder_layers) {
    for (CpuKernels::Cache& cache : cache_) {
      const size_t head = transformer_->config().HeadWidth();
      if (in_bytes && simd::ByteRows::Suits(head))
        cache.rows = simd::ByteRows{.head = head};
    }
  }

  absl::Status Encode(const Sequences& sources,
                      absl::Span<const Slot> slots) override {
    return RunGuarded([&] {
      const Matrix encoded = transformer_->Encode(*kernels_, sources);
      for (int layer = 0; layer < std::ssize(cache_); ++layer) {
        CpuKernels::Store(transformer_->SourceKeys(*kernels_, layer, encoded),
                          slots, cache_[layer]);
      }
    });
  }

  absl::Status Step(const StepInput& input, int count,
                    std::vector<Candidate>& candidates) override {
    return RunGuarded([&] {
      const auto to_history =
          kernels_->Plan(input.history, transformer_->decoder_bias());
      const auto to_source = kernels_->Plan(input.source);
      const Matrix decoded = transformer_->Decode(
          *kernels_,
          [&](const CpuKernels::Linear& table) {
            return kernels_->Embed(table, input.ids, input.positions);
          },
          [&](int layer, const Matrix& queries, const Matrix& keys) {
            CpuKernels::Store(keys, input.slots, cache_[layer]);
            return to_history(queries, cache_[layer]);
          },
          [&](int layer, const Matrix& queries) {
            return to_source(queries, cache_[layer]);
          });
      kernels_->TopCandidates(transformer_->output(), decoded, count,
                              input.banned, input.wanted, candidates);
    });
  }

 private:
  using Matrix = CpuKernels::Matrix;

  std::shared_ptr<const Transformer<CpuKernels>> transformer_;
  std::unique_ptr<CpuKernels> kernels_;
  std::vector<CpuKernels::Cache> cache_;  // For each layer.
};

}  // namespace

int CpuRevision(const ModelConfig& config, Precision precision) {
  const bool has_sparse_levels =
      PackingOf(config, precision) == Packing::kRotatedInt8 && HasRelu(config);
  return has_sparse_levels || GainsByRoundedKeys(config, precision) ||
                 FirstPassOf(config, precision) != FirstPass::kNone
             ? 2
             : 1;
}

absl::StatusOr<DecoderFactory> PrepareCpuDecoders(const ModelConfig& config,
                                                  const WeightReader& read,
                                                  Precision precision) {
  std::shared_ptr<const Transformer<CpuKernels>> transformer;
  absl::Status status;
  TD_RETURN_IF_ERROR(RunGuarded([&] {
    CpuWeights weights(TensorTable(config), read, PackingOf(config, precision),
                       HasRelu(config), FirstPassOf(config, precision));
    transformer =
        std::make_shared<const Transformer<CpuKernels>>(config, weights);
    status = weights.status();
  }));
  TD_RETURN_IF_ERROR(status);
  return
      [transformer, in_bytes = GainsByRoundedKeys(config, precision),
       positions = std::make_shared<const HostTensor>(PositionTable(config))] {
        return std::make_unique<CpuDecoder>(
            transformer,
            std::make_unique<CpuKernels>(transformer->config(), positions),
            in_bytes);
      };
}

}  // namespace tokendrop
