#ifndef TOKENDROP_MODEL_BACKENDS_CPU_OUTPUT_TABLE_H_
#define TOKENDROP_MODEL_BACKENDS_CPU_OUTPUT_TABLE_H_

#include <deque>
#include <variant>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/types/span.h"
#include "model/backends/cpu/pages.h"
#include "model/backends/cpu/simd/outputs.h"

namespace tokendrop {

// How LikelyOutputs estimates all logits.
enum class FirstPass : uint8_t {
  kNone,    // It is not used, and all logits are computed.
  kSketch,  // With one bit of each weight. The table itself is in int8.
  kScreen,  // In int8. The table itself loses no bit.
};

// An output layer, kept twice: roughly for a first pass over all outputs, and
// well for the few that pass. Immutable.
//
// A few of a model's channels have far larger weights than the rest, or far
// larger inputs, and rounding would leave nothing of the others. So whatever is
// rounded is *balanced* first. Each channel of the weights loses its mean and
// is divided by its spread, and the inputs are multiplied by that. Then both go
// through simd::Rotate. This moves all of a row's logits by the same amount.
class OutputTable {
 public:
  // Fills `rows` with the weights of output `first` and those after it. Each is
  // asked for once, in order.
  using Reader = absl::FunctionRef<void(size_t first, absl::Span<float> rows)>;

  static constexpr size_t kInputUnit = simd::kBlock;

  // `in` is a multiple of kInputUnit, and `bias` has a value for each output.
  OutputTable(FirstPass first_pass, size_t in, std::vector<float> bias,
              Reader read);

  size_t in() const { return rows_.in; }
  size_t out() const { return out_; }
  size_t padded() const { return bias_.size(); }  // To whole panels.

  // These take balanced inputs. Exactly one is not null.
  const simd::Sketch* sketch() const { return std::get_if<0>(&first_pass_); }
  const simd::PackedLayer* screen() const {
    return std::get_if<1>(&first_pass_);
  }

  // The variance of the sketch's errors, for inputs with a mean square of 1.
  float sketch_variance() const { return sketch_variance_; }

  // Beside a sketch they take balanced inputs, and beside a screen plain ones.
  const simd::OutputRows& rows() const { return rows_; }

  void Balance(const float* x, float* balanced) const;

  // What balancing takes from each of the logits of `x`.
  float Shift(const float* x) const;

  // The weights of one output, which are its embedding too.
  void Unpack(size_t output, float* weights) const;

 private:
  template <typename T>
  T* Take(size_t count);
  void MeasureChannels(absl::Span<const float> rows);
  void BalanceWeights(float* row) const;
  void MakeSketch(absl::FunctionRef<float*()> next_row);
  void MakeScreen(absl::FunctionRef<float*()> next_row);

  size_t out_;
  std::vector<float> bias_;
  std::vector<float> scales_;
  std::vector<float> means_;  // For each channel, as is the next.
  std::vector<float> spreads_;
  std::deque<Pages> memory_;
  std::variant<simd::Sketch, simd::PackedLayer> first_pass_;
  float sketch_variance_ = 0;
  simd::OutputRows rows_;
};

}  // namespace tokendrop

#endif  // TOKENDROP_MODEL_BACKENDS_CPU_OUTPUT_TABLE_H_
