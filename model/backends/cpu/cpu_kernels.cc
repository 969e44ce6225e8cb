#include "model/backends/cpu/cpu_kernels.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "model/backends/cpu/simd/amx.h"

namespace tokendrop {
namespace {

// Logits are scanned in runs of this many blocks, whatever the threads.
constexpr size_t kRunBlocks = 4;
constexpr size_t kRunLogits = kRunBlocks * simd::kBlock;

// An input of a sparse product takes about as long as so many of a dense one.
constexpr size_t kSparseCost = 4;

template <typename T>
T* Reserve(Pages& pages, size_t count) {
  pages.Reserve(count * sizeof(T));
  return pages.data<T>();
}

// Shares out `units` of work that cost `cost` multiplications in all.
class Division {
 public:
  Division(size_t units, size_t cost) : units_(units) {
    constexpr size_t kLeastCostOfAPart = 32 << 10;
    parts_ = std::max<size_t>(
        1, std::min<size_t>({units, cost / kLeastCostOfAPart,
                             static_cast<size_t>(ThreadTeam::Width())}));
  }

  size_t parts() const { return parts_; }

  // Calls `work(part, first unit, end unit)`.
  template <typename Work>
  void Run(Work work) const {
    ThreadTeam::Run(static_cast<int>(parts_), [&](size_t part) {
      work(part, units_ * part / parts_, units_ * (part + 1) / parts_);
    });
  }

 private:
  size_t units_;
  size_t parts_;
};

float LogSumExp(absl::Span<const simd::ExpSum> runs) {
  const float most = std::ranges::max(runs, {}, &simd::ExpSum::most).most;
  float sum = 0;
  for (const simd::ExpSum& run : runs)
    sum += run.scaled_sum * std::exp(std::max(run.most - most, -60.0F));
  return most + std::log(sum);
}

// Leaves in `best` the largest of both lists; `later` has the higher ids.
void Merge(absl::Span<const Candidate> later, absl::Span<Candidate> best) {
  for (const Candidate& candidate : later) {
    auto* place =
        std::ranges::upper_bound(best, candidate.log_probability,
                                 std::greater(), &Candidate::log_probability);
    if (place == best.end()) return;
    std::shift_right(place, best.end(), 1);
    *place = candidate;
  }
}

}  // namespace

CpuKernels::Matrix CpuKernels::NewMatrix(size_t rows, size_t width) {
  // A step asks in the same order every time, so each buffer keeps its uses.
  const auto unused = std::ranges::find(buffers_, false, &Buffer::in_use);
  Buffer& buffer = unused != buffers_.end() ? *unused : buffers_.emplace_back();
  float* data = Reserve<float>(buffer.pages, rows * simd::Rows::Stride(width));
  buffer.in_use = true;
  return {.rows = {data, rows, width}, .buffer{&buffer, Release()}};
}

CpuKernels::Matrix CpuKernels::Embed(const Linear& table,
                                     absl::Span<const TokenId> ids,
                                     absl::Span<const int32_t> positions) {
  const size_t width = table.packed.in;
  Matrix x = NewMatrix(ids.size(), width);
  for (size_t r = 0; r < ids.size(); ++r) {
    float* row = x.rows[r];
    if (ids[r] == kZeroVector) {
      std::fill_n(row, width, 0);
    } else {
      simd::UnpackOutput(table.packed, ids[r], row);
      if (table.packed.rotated) simd::Rotate(row, width, row);
    }
    const float* position = &positions_->values[positions[r] * width];
    for (size_t i = 0; i < width; ++i)
      row[i] = row[i] * embedding_scale_ + position[i];
  }
  return x;
}

simd::LinearCall CpuKernels::Prepare(const simd::PackedLayer& layer,
                                     const simd::Rows& x) {
  simd::LinearCall call{.layer = &layer, .x = x};
  if (layer.in_int8()) {
    call.quantized = {
        .levels =
            Reserve<uint8_t>(levels_, simd::RoundUp(x.count, simd::Amx::kRows) *
                                          simd::QuantizedRows::Stride(x.width)),
        .grids = Reserve<simd::QuantizedRows::Grid>(grids_, x.count)};
    if (layer.rotated) {
      call.x.data = Reserve<float>(rotated_, x.count * x.stride());
      for (size_t r = 0; r < x.count; ++r)
        simd::Rotate(x[r], x.width, call.x[r]);
    }
    simd::Quantize(call.x, call.quantized);
  }
  return call;
}

CpuKernels::Matrix CpuKernels::Multiply(const simd::LinearCall& whole,
                                        const simd::SparseRows* sparse) {
  const simd::PackedLayer& layer = *whole.layer;
  Matrix y = NewMatrix(whole.x.count, layer.out);
  Division(layer.blocks(), whole.x.count * layer.in * layer.out)
      .Run([&](size_t, size_t first, size_t end) {
        simd::LinearCall call = whole;
        call.first_block = first;
        call.end_block = end;
        call.y = y.rows.data + first * simd::kBlock;
        call.y_stride = y.rows.stride();
        if (call.residual != nullptr) call.residual += first * simd::kBlock;
        if (sparse != nullptr) {
          simd::SparseLinear(call, *sparse);
        } else {
          simd::Linear(call);
        }
      });
  return y;
}

CpuKernels::Matrix CpuKernels::ApplyAndAdd(const Linear& layer, const Matrix& x,
                                           const Matrix& residual) {
  const simd::PackedLayer& packed = layer.packed;
  if (packed.sparse) {
    const size_t size = x.rows.count * x.rows.width;
    const size_t places = simd::SparseRows::Places(x.rows);
    simd::SparseRows sparse{Reserve<float>(values_, places),
                            Reserve<int32_t>(columns_, places),
                            Reserve<size_t>(starts_, x.rows.count + 1)};
    if (packed.in_int8()) {
      sparse.levels = Reserve<int16_t>(value_levels_, places);
      sparse.scales = Reserve<float>(value_scales_, x.rows.count);
    }
    simd::DropZeros(x.rows, sparse);
    if (packed.in_int8() || sparse.starts[x.rows.count] * kSparseCost < size) {
      return Multiply(
          {.layer = &packed, .x = x.rows, .residual = residual.rows.data},
          &sparse);
    }
  }
  simd::LinearCall call = Prepare(packed, x.rows);
  call.residual = residual.rows.data;
  return Multiply(call);
}

CpuKernels::Matrix CpuKernels::Gate(const Matrix& x, const Matrix& gate) {
  Matrix y = NewMatrix(x.rows.count, x.rows.width);
  for (size_t r = 0; r < x.rows.count; ++r) {
    std::transform(x.rows[r], x.rows[r] + x.rows.width, gate.rows[r], y.rows[r],
                   std::multiplies());
  }
  return y;
}

CpuKernels::Matrix CpuKernels::Normalize(const Norm& norm, const Matrix& x) {
  Matrix y = NewMatrix(x.rows.count, x.rows.width);
  simd::Normalize({.x = x.rows,
                   .weight = norm.weight.data(),
                   .bias = norm.bias.data(),
                   .epsilon = config_.norm_epsilon,
                   .centres = !config_.rms_norm,
                   .y = y.rows});
  return y;
}

CpuKernels::Matrix CpuKernels::Attend(
    const AttentionPlan& plan, absl::Span<const float> bias,
    const simd::Rows& queries,
    const std::variant<simd::Rows, simd::ByteRows>& keys) {
  Matrix y = NewMatrix(queries.count, queries.width);
  const size_t heads = config_.heads;
  const Division division(plan.groups(),
                          2 * plan.key_rows.size() * queries.width);
  for (size_t part = 0; part < division.parts(); ++part) {
    Reserve<float>(scratch_[part],
                   simd::AttendCall::ScratchSize(heads, plan.MostKeys()));
  }
  division.Run([&](size_t part, size_t first, size_t end) {
    const simd::AttendCall call{.plan = &plan,
                                .first_group = static_cast<int>(first),
                                .end_group = static_cast<int>(end),
                                .queries = queries,
                                .y = y.rows,
                                .heads = heads,
                                .scale = config_.AttentionScale(),
                                .bias = bias,
                                .scratch = scratch_[part].data<float>()};
    std::visit([&](const auto& table) { simd::Attend(call, table); }, keys);
  });
  return y;
}

void CpuKernels::Store(const Matrix& keys, absl::Span<const int32_t> slots,
                       Cache& cache) {
  const size_t width = keys.rows.width;
  const size_t count = std::ranges::max(slots) + 1;
  if (auto* bytes = std::get_if<simd::ByteRows>(&cache.rows)) {
    bytes->width = width;
    bytes->data = Reserve<int8_t>(cache.pages, count * bytes->stride());
    for (size_t r = 0; r < slots.size(); ++r)
      simd::RoundToBytes(keys.rows[r], *bytes, slots[r]);
    return;
  }
  const simd::Rows rows{
      .data = Reserve<float>(cache.pages, count * keys.rows.stride()),
      .width = width};
  cache.rows = rows;
  for (size_t r = 0; r < slots.size(); ++r)
    std::copy_n(keys.rows[r], width, rows[slots[r]]);
}

void CpuKernels::TopCandidates(const Linear& output, const Matrix& x, int count,
                               const Sequences& banned,
                               absl::Span<const TokenId> wanted,
                               std::vector<Candidate>& candidates) {
  const simd::PackedLayer& layer = output.packed;
  const size_t rows = x.rows.count;
  const size_t runs = (layer.out + kRunLogits - 1) / kRunLogits;
  const Division division(runs, rows * layer.in * layer.out);
  const simd::LinearCall whole = Prepare(layer, x.rows);
  auto* sums = Reserve<simd::ExpSum>(exp_sums_, rows * runs);
  auto* lists = Reserve<Candidate>(best_, division.parts() * rows * count);
  auto* wanted_logits = Reserve<float>(wanted_logits_, rows);
  const auto best = [&](size_t part, size_t row) {
    return absl::MakeSpan(lists + (part * rows + row) * count, count);
  };
  for (size_t part = 0; part < division.parts(); ++part) {
    Reserve<float>(scratch_[part], rows * simd::Rows::Stride(kRunLogits));
  }
  division.Run([&](size_t part, size_t first_run, size_t end_run) {
    std::fill_n(best(part, 0).data(), rows * count,
                Candidate{.log_probability = kNever});
    const simd::Rows logits{scratch_[part].data<float>(), rows, kRunLogits};
    simd::LinearCall call = whole;
    call.y = logits.data;
    call.y_stride = logits.stride();
    for (size_t run = first_run; run < end_run; ++run) {
      call.first_block = run * kRunBlocks;
      call.end_block = std::min(call.first_block + kRunBlocks, layer.blocks());
      simd::Linear(call);
      const size_t first = run * kRunLogits;
      const size_t size = std::min(kRunLogits, layer.out - first);
      for (size_t row = 0; row < rows; ++row) {
        sums[row * runs + run] =
            simd::ScanLogits({logits[row], size}, static_cast<TokenId>(first),
                             banned[row], best(part, row));
        if (!wanted.empty() && static_cast<size_t>(wanted[row]) - first < size)
          wanted_logits[row] = logits[row][wanted[row] - first];
      }
    }
  });
  candidates.clear();
  for (size_t row = 0; row < rows; ++row) {
    for (size_t part = 1; part < division.parts(); ++part)
      Merge(best(part, row), best(0, row));
    const float normalizer = LogSumExp({sums + row * runs, runs});
    for (const Candidate& found : best(0, row)) {
      candidates.push_back({found.id, found.log_probability - normalizer});
    }
    if (!wanted.empty() && wanted[row] >= 0)
      candidates.back() = {wanted[row], wanted_logits[row] - normalizer};
  }
}

}  // namespace tokendrop
