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

size_t HeadWidth(const ModelConfig& config) {
  return config.AttentionWidth() / config.heads;
}

bool KeepsKeysInBytes(const ModelConfig& config, Precision precision) {
  // A narrower model's keys stay in the processor's cache as they are.
  constexpr int kLeastWidth = 256;
  return precision == Precision::kInt8 && config.width >= kLeastWidth &&
         simd::ByteRows::Suits(HeadWidth(config));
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
      if (in_bytes)
        cache.rows = simd::ByteRows{.head = HeadWidth(transformer_->config())};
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

absl::StatusOr<DecoderFactory> PrepareCpuDecoders(const ModelConfig& config,
                                                  const WeightReader& read,
                                                  Precision precision) {
  std::shared_ptr<const Transformer<CpuKernels>> transformer;
  absl::Status status;
  TD_RETURN_IF_ERROR(RunGuarded([&] {
    // Values too large for fp16 come from a few channels.
    const Packing int8 =
        config.fits_fp16 ? Packing::kInt8 : Packing::kRotatedInt8;
    CpuWeights weights(TensorTable(config), read,
                       precision == Precision::kInt8 ? int8 : Packing::kFp32,
                       config.activation == Activation::kRelu && !config.gated);
    transformer =
        std::make_shared<const Transformer<CpuKernels>>(config, weights);
    status = weights.status();
  }));
  TD_RETURN_IF_ERROR(status);
  return
      [transformer, in_bytes = KeepsKeysInBytes(config, precision),
       positions = std::make_shared<const HostTensor>(PositionTable(config))] {
        return std::make_unique<CpuDecoder>(
            transformer,
            std::make_unique<CpuKernels>(transformer->config(), positions),
            in_bytes);
      };
}

}  // namespace tokendrop
