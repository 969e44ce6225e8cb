#ifndef TOKENDROP_MODEL_BACKENDS_CPU_CPU_KERNELS_H_
#define TOKENDROP_MODEL_BACKENDS_CPU_CPU_KERNELS_H_

#include <array>
#include <deque>
#include <memory>
#include <utility>
#include <variant>
#include <vector>

#include "absl/types/span.h"
#include "model/backends/cpu/every_output.h"
#include "model/backends/cpu/likely_outputs.h"
#include "model/backends/cpu/linear_input.h"
#include "model/backends/cpu/output_table.h"
#include "model/backends/cpu/pages.h"
#include "model/backends/cpu/simd/simd.h"
#include "model/backends/cpu/thread_team.h"
#include "model/transformer/config.h"
#include "model/transformer/rows.h"
#include "model/weights/host_tensor.h"

namespace tokendrop {

// The operations of AtenKernels as vector code, for inference in fp32 or int8.
// A row's result is the same, bit for bit, whatever other rows it is computed
// with and however many threads of a ThreadTeam help. Memory is kept for reuse,
// so only a step larger than all before it allocates. For one thread at a time.
class CpuKernels {
 private:
  struct Buffer {
    Pages pages;
    bool in_use = false;
  };
  struct Release {
    void operator()(Buffer* buffer) const { buffer->in_use = false; }
  };

 public:
  // Must not outlive the kernels that made it.
  struct Matrix {
    simd::Rows rows;
    std::unique_ptr<Buffer, Release> buffer;
    uint64_t serial = 0;  // Its rows must not change once they have been read.
  };
  struct Cache {
    std::variant<simd::Rows, simd::ByteRows> rows;  // Stays of its first kind.
    Pages pages;
  };
  struct Linear {
    simd::PackedLayer packed;
    std::shared_ptr<const Pages> memory;
    // An output layer may be this instead. `packed` then has only its shape.
    std::shared_ptr<const OutputTable> table;
  };
  struct Norm {
    std::vector<float> weight;
    std::vector<float> bias;
  };

  using Bias = std::vector<float>;  // As SpreadBias gives it.

  // `positions` is PositionTable(config).
  CpuKernels(const ModelConfig& config,
             std::shared_ptr<const HostTensor> positions)
      : config_(config),
        embedding_scale_(static_cast<float>(config.EmbeddingScale())),
        positions_(std::move(positions)) {}

  Matrix NewMatrix(size_t rows, size_t width);

  Matrix Embed(const Linear& table, absl::Span<const TokenId> ids,
               absl::Span<const int32_t> positions);
  Matrix Apply(const Linear& layer, const Matrix& x,
               Activation activation = Activation::kNone) {
    simd::LinearCall call = input_.Prepare(layer.packed, x.rows, x.serial);
    call.activation = activation;
    return Multiply(call);
  }
  Matrix ApplyAndAdd(const Linear& layer, const Matrix& x,
                     const Matrix& residual);
  Matrix Gate(const Matrix& x, const Matrix& gate);
  Matrix Normalize(const Norm& norm, const Matrix& x);

  auto Plan(const AttentionPlan& plan, absl::Span<const float> bias = {}) {
    return [this, &plan, bias](const Matrix& queries, const auto& keys) {
      return Attend(plan, bias, queries.rows, keys.rows);
    };
  }

  // Puts row i of `keys` into row slots[i] of `cache`, which grows to fit.
  static void Store(const Matrix& keys, absl::Span<const int32_t> slots,
                    Cache& cache);

  void TopCandidates(const Linear& output, const Matrix& x, int count,
                     const Sequences& banned, absl::Span<const TokenId> wanted,
                     std::vector<Candidate>& candidates);

 private:
  Matrix Multiply(const simd::LinearCall& whole,
                  const simd::SparseRows* sparse = nullptr);
  Matrix Attend(const AttentionPlan& plan, absl::Span<const float> bias,
                const simd::Rows& queries,
                const std::variant<simd::Rows, simd::ByteRows>& keys);

  ModelConfig config_;
  float embedding_scale_;
  std::shared_ptr<const HostTensor> positions_;
  std::deque<Buffer> buffers_;
  uint64_t matrices_ = 0;  // Made so far.
  LinearInput input_;
  Pages values_;
  Pages columns_;
  Pages starts_;
  Pages value_levels_;
  Pages value_scales_;
  EveryOutput every_output_;
  LikelyOutputs likely_outputs_;
  std::array<Pages, ThreadTeam::kMostParts> scratch_;  // For each part.
};

}  // namespace tokendrop

#endif  // TOKENDROP_MODEL_BACKENDS_CPU_CPU_KERNELS_H_
