#ifndef TOKENDROP_MODEL_BACKENDS_CPU_SIMD_OUTPUTS_H_
#define TOKENDROP_MODEL_BACKENDS_CPU_SIMD_OUTPUTS_H_

#include <cstddef>
#include <cstdint>
#include <variant>

#include "absl/types/span.h"
#include "model/backends/cpu/simd/simd.h"

// The arithmetic of LikelyOutputs: estimates of all logits, the choice of the
// likeliest, and the logits of those.
namespace tokendrop::simd {

// A layer with one bit of each weight: its sign. The arrays are padded to whole
// panels.
struct Sketch {
  static constexpr size_t kPanel = 2 * kBlock;  // Outputs.

  // The most bytes that an output's signs take.
  static constexpr size_t Bytes(size_t in) { return in / 6 + 1; }

  size_t in = 0;  // A multiple of kBlock.
  uint8_t* signs = nullptr;
  float* scales = nullptr;  // For each output, what a sign stands for.
  const float* bias = nullptr;
};

// Writes the signs and the scale of one output. Returns the sum of the squares
// by which its weights are then wrong.
float SketchOutput(const float* weights, size_t output, const Sketch& sketch);

// For every few inputs of a row, their sum under each set of signs.
struct SignTables {
  static constexpr size_t Stride(size_t in) { return 64 * Sketch::Bytes(in); }

  uint8_t* levels = nullptr;
  float* steps = nullptr;  // For each row, what one level stands for.
};
// Returns the mean square of `x`, which must have gone through Rotate.
float MakeSignTables(const float* x, size_t in, size_t row,
                     const SignTables& tables);

// Writes the estimates of `y.width` outputs from `first` on, which are whole
// panels, for at most kRowsOfEstimate rows from `row` on.
inline constexpr size_t kRowsOfEstimate = 4;
void Estimate(const Sketch& sketch, const SignTables& tables, size_t first,
              size_t row, const Rows& y);

// The outputs of one row with the largest estimates so far, in the order of
// their ids. Of equal ones, the first count as larger.
struct Shortlist {
  // It keeps those within `reach` of the largest, but at least `least` and at
  // most `most`. None is kNever.
  size_t least;
  size_t most;
  float reach;

  float* estimates;  // With room for Capacity(most), as has the next.
  TokenId* ids;
  size_t size = 0;

  size_t kept = 0;     // By the last Prune.
  float bar = -1e30F;  // Nothing below it can be kept.

  static constexpr size_t Capacity(size_t most) {
    return RoundUp(2 * most + 2 * kBlock, kBlock);
  }
};

// Drops all that the list does not keep. The result is the same however often
// that was done before.
void Prune(Shortlist& list);

// Sums over some estimates. In the last two, kNever counts as 0.
struct Sample {
  ExpSum exps;
  float sum;
  float squares;
};

// Offers the list a run of estimates: whole blocks, from output `first` on. The
// sample is the first `sampled` of each block, which is all of it or a quarter.
Sample Offer(absl::Span<const float> estimates, TokenId first, size_t sampled,
             Shortlist& list);

// A layer whose weights lie output by output, so that any can be read alone.
struct OutputRows {
  size_t in = 0;  // A multiple of kBlock.
  // Those in bf16 went through RoundToHalves.
  std::variant<const float*, const uint16_t*, const int8_t*> weights;
  const float* scales = nullptr;  // Each output's weights are times this.
  const float* bias = nullptr;
};
void ReadOutput(const OutputRows& layer, size_t output, float* weights);

// Writes logits[i] for outputs[i]. None depends on the others in the list.
void ScoreOutputs(const OutputRows& layer, const float* x,
                  absl::Span<const TokenId> outputs, float* logits);

}  // namespace tokendrop::simd

#endif  // TOKENDROP_MODEL_BACKENDS_CPU_SIMD_OUTPUTS_H_
