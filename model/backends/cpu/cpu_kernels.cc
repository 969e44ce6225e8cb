#include "model/backends/cpu/cpu_kernels.h"

#include <algorithm>
#include <functional>

#include "model/backends/cpu/division.h"

namespace tokendrop {
namespace {

// An input of a sparse product takes about as long as so many of a dense one.
constexpr size_t kSparseCost = 4;

}  // namespace

CpuKernels::Matrix CpuKernels::NewMatrix(size_t rows, size_t width) {
  // A step asks in the same order every time, so each buffer keeps its uses.
  const auto unused = std::ranges::find(buffers_, false, &Buffer::in_use);
  Buffer& buffer = unused != buffers_.end() ? *unused : buffers_.emplace_back();
  float* data = buffer.pages.Hold<float>(rows * simd::Rows::Stride(width));
  buffer.in_use = true;
  return {.rows = {data, rows, width},
          .buffer{&buffer, Release()},
          .serial = ++matrices_};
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
    } else if (table.table != nullptr) {
      table.table->Unpack(ids[r], row);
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

CpuKernels::Matrix CpuKernels::Multiply(const simd::LinearCall& whole,
                                        const simd::SparseRows* sparse) {
  const simd::PackedLayer& layer = *whole.layer;
  Matrix y = NewMatrix(whole.x.count, layer.out);
  Division(layer.blocks(), whole.x.count * layer.in * layer.out)
      .Run([&](size_t, size_t first, size_t end) {
        const simd::LinearCall call = whole.Part(first, end, y.rows);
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
    simd::SparseRows sparse{values_.Hold<float>(places),
                            columns_.Hold<int32_t>(places),
                            starts_.Hold<size_t>(x.rows.count + 1)};
    if (packed.in_int8()) {
      sparse.levels = value_levels_.Hold<int16_t>(places);
      sparse.scales = value_scales_.Hold<float>(x.rows.count);
    }
    simd::DropZeros(x.rows, sparse);
    if (packed.in_int8() || sparse.starts[x.rows.count] * kSparseCost < size) {
      return Multiply(
          {.layer = &packed, .x = x.rows, .residual = residual.rows.data},
          &sparse);
    }
  }
  simd::LinearCall call = input_.Prepare(packed, x.rows);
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
    scratch_[part].Hold<float>(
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
    bytes->data = cache.pages.Hold<int8_t>(count * bytes->stride());
    for (size_t r = 0; r < slots.size(); ++r)
      simd::RoundToBytes(keys.rows[r], *bytes, slots[r]);
    return;
  }
  const simd::Rows rows{
      .data = cache.pages.Hold<float>(count * keys.rows.stride()),
      .width = width};
  cache.rows = rows;
  for (size_t r = 0; r < slots.size(); ++r)
    std::copy_n(keys.rows[r], width, rows[slots[r]]);
}

void CpuKernels::TopCandidates(const Linear& output, const Matrix& x, int count,
                               const Sequences& banned,
                               absl::Span<const TokenId> wanted,
                               std::vector<Candidate>& candidates) {
  candidates.resize(x.rows.count * count);
  const CandidateQuery query{static_cast<size_t>(count), banned, wanted,
                             candidates.data()};
  if (output.table != nullptr) {
    likely_outputs_.Find(*output.table, x.rows, query);
  } else {
    every_output_.Find(input_.Prepare(output.packed, x.rows), query);
  }
}

}  // namespace tokendrop
