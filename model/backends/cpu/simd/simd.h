#ifndef TOKENDROP_MODEL_BACKENDS_CPU_SIMD_SIMD_H_
#define TOKENDROP_MODEL_BACKENDS_CPU_SIMD_SIMD_H_

#include <cstddef>
#include <cstdint>

#include "absl/types/span.h"
#include "model/transformer/config.h"
#include "model/transformer/rows.h"

// The arithmetic of CpuKernels on plain arrays, in the widest vector
// instructions that this CPU has. Every sum runs in an order that depends only
// on the row's own data.
namespace tokendrop::simd {

// Layers are packed, and their work is shared out, in blocks of this many
// outputs.
inline constexpr size_t kBlock = 64;

constexpr size_t RoundUp(size_t size, size_t unit) {
  return (size + unit - 1) / unit * unit;
}

// A matrix whose rows are padded to whole blocks. The padding holds any values.
struct Rows {
  float* data = nullptr;
  size_t count = 0;
  size_t width = 0;

  // One cache line more keeps the rows out of each other's cache sets.
  static constexpr size_t Stride(size_t width) {
    return RoundUp(width, kBlock) + 16;
  }

  size_t stride() const { return Stride(width); }
  float* operator[](size_t row) const { return data + row * stride(); }
};

// A linear layer in the order that its product reads it. The arrays are padded
// with zeros to whole blocks.
struct PackedLayer {
  size_t in = 0;
  size_t out = 0;
  float* bias = nullptr;
  // One of these three is set. `halves` holds fp32 weights whose lower 16 bits
  // are all zero, and `levels` comes with the next two.
  float* weights = nullptr;
  uint16_t* halves = nullptr;
  int8_t* levels = nullptr;
  float* scales = nullptr;        // A weight is its level times its output's.
  int32_t* level_sums = nullptr;  // For each output.
  bool rotated = false;  // The weights went through Rotate, as inputs must.

  // SparseLinear can read it. In int8 only that can, as the layout differs.
  bool sparse = false;

  size_t blocks() const { return RoundUp(out, kBlock) / kBlock; }

  bool in_int8() const { return levels != nullptr; }

  static constexpr size_t kRun = 16;  // Inputs taken together in int8.
  size_t depth() const { return in_int8() ? RoundUp(in, kRun) : in; }
};

// Writes, or reads back, the `layer.in` weights of one output. Those in bf16
// are written in fp32, and then go through RoundToHalves.
void PackOutput(const float* weights, size_t output, const PackedLayer& layer);
void UnpackOutput(const PackedLayer& layer, size_t output, float* weights);

// Whether bf16 holds all `values` exactly.
bool FitHalves(absl::Span<const float> values);

// `width` is a multiple of 32, and `to` may be `from`.
void RoundToHalves(const float* from, size_t width, uint16_t* to);

// Multiplies a row by orthonormal Hadamard matrices, each as large as the width
// allows. That spreads a few huge values over all, so that the rest keep their
// precision in int8. It keeps dot products, and is its own inverse. `width`
// must be a multiple of kLeastRotated. `to` may be `from`.
inline constexpr size_t kLeastRotated = 16;
void Rotate(const float* from, size_t width, float* to);

// The input of an int8 layer: value = (level - zero) * scale, for each row.
struct QuantizedRows {
  struct Grid {
    float scale;
    int32_t zero;
  };

  static constexpr size_t Stride(size_t width) {
    return RoundUp(width, kBlock) + kBlock;
  }

  uint8_t* levels = nullptr;  // From 0 to 127.
  Grid* grids = nullptr;
};
// Rounds `x` into row `row`, as `layer` reads it. `scratch` has room for `x`.
void Quantize(const PackedLayer& layer, const float* x, float* scratch,
              const QuantizedRows& quantized, size_t row);

// Rounds `count` values, a multiple of 16, to levels from -127 to 127. Returns
// what a level stands for.
float RoundToLevels(const float* values, size_t count, int8_t* levels);

// y = activation(x W' + b), or x W' + b + residual, for some blocks of outputs.
struct LinearCall {
  const PackedLayer* layer;
  Rows x;
  QuantizedRows quantized;  // Of `x`, in int8.
  size_t first_block;
  size_t end_block;
  float* y;  // Where row 0's first output in `first_block` goes.
  size_t y_stride;
  const float* residual;  // Laid out as `y`, or null.
  Activation activation;

  // This call for some blocks. `all` gets the outputs, and is laid out as
  // `residual` is.
  LinearCall Part(size_t first, size_t end, const Rows& all) const {
    LinearCall part = *this;
    part.first_block = first;
    part.end_block = end;
    part.y = all.data + first * kBlock;
    part.y_stride = all.stride();
    if (residual != nullptr) part.residual += first * kBlock;
    return part;
  }
};
void Linear(const LinearCall& call);

// The values of a matrix that are not zero, row after row.
struct SparseRows {
  // The places that a matrix may need.
  static constexpr size_t Places(const Rows& x) {
    return x.count * (x.width + 1) + 16;
  }

  float* values = nullptr;
  int32_t* columns = nullptr;
  size_t* starts = nullptr;  // For each row, and then the end.

  // If these are set, the values are kept only as 16-bit levels, and `values`
  // is room for one row. Each row then has an even number, of which one may be
  // 0.
  int16_t* levels = nullptr;
  float* scales = nullptr;  // A value is its level times its row's.
};
void DropZeros(const Rows& x, const SparseRows& sparse);

// Linear with a residual, for the rows `x`. In fp32 its sums are Linear's, bit
// for bit. In int8 it needs their levels.
void SparseLinear(const LinearCall& call, const SparseRows& x);

struct NormCall {
  Rows x;
  const float* weight;
  const float* bias;
  float epsilon;
  bool centres;  // Subtracts the mean.
  Rows y;
};
void Normalize(const NormCall& call);

// Keys and values in int8, which attention reads from memory in a quarter of
// the time. A row's levels are followed by a scale for each head.
struct ByteRows {
  static constexpr bool Suits(size_t head) {
    return head == kBlock || head == 2 * kBlock;
  }

  int8_t* data = nullptr;
  size_t width = 0;
  size_t head = 0;  // Its width.

  size_t stride() const {
    return width + RoundUp(width / head * sizeof(float), kBlock);
  }
  int8_t* operator[](size_t row) const { return data + row * stride(); }
  float* scales(size_t row) const {
    return reinterpret_cast<float*>((*this)[row] + width);
  }
};
void RoundToBytes(const float* from, const ByteRows& table, size_t row);

struct AttendCall {
  static constexpr size_t ScratchSize(size_t heads, size_t most_keys) {
    return 4 * heads * Rows::Stride(most_keys);
  }

  const AttentionPlan* plan;
  int first_group;
  int end_group;
  Rows queries;
  Rows y;
  size_t heads;
  float scale;                   // Of the scores.
  absl::Span<const float> bias;  // As SpreadBias gives it, or empty.
  float* scratch;
};
// A row of `table` holds a token's keys, and then its values.
void Attend(const AttendCall& call, const Rows& table);
void Attend(const AttendCall& call, const ByteRows& table);

// sum(exp(x)) over some logits is `scaled_sum` * exp(`most`).
struct ExpSum {
  float most;
  float scaled_sum;
};

// Takes in a run of one row's logits, of which the first is token `first`'s.
// `best` holds the largest so far that are not `banned`, largest first and
// equal ones by id; runs must come in the order of their ids.
ExpSum ScanLogits(absl::Span<const float> logits, TokenId first,
                  absl::Span<const TokenId> banned, absl::Span<Candidate> best);

}  // namespace tokendrop::simd

#endif  // TOKENDROP_MODEL_BACKENDS_CPU_SIMD_SIMD_H_
