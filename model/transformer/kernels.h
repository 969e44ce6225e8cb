#ifndef TOKENDROP_MODEL_TRANSFORMER_KERNELS_H_
#define TOKENDROP_MODEL_TRANSFORMER_KERNELS_H_

#include <concepts>
#include <cstdint>

#include "absl/types/span.h"
#include "model/transformer/config.h"
#include "model/transformer/rows.h"

namespace tokendrop {

// The operations that a Transformer is written in. A Matrix has a row for each
// token. AtenKernels says what each must compute, and is the oracle of the
// rest.
template <typename Set>
concept Kernels = requires(Set& set, const typename Set::Matrix& x,
                           const typename Set::Linear& layer,
                           const typename Set::Norm& norm) {
  { set.Apply(layer, x) } -> std::same_as<typename Set::Matrix>;
  {
    set.Apply(layer, x, Activation::kRelu)
  } -> std::same_as<typename Set::Matrix>;
  { set.ApplyAndAdd(layer, x, x) } -> std::same_as<typename Set::Matrix>;
  { set.Gate(x, x) } -> std::same_as<typename Set::Matrix>;
  { set.Normalize(norm, x) } -> std::same_as<typename Set::Matrix>;
};

// Those that also take their ids and plans from main memory.
template <typename Set>
concept HostIndexedKernels =
    Kernels<Set> &&
    requires(Set& set, const typename Set::Matrix& x,
             const typename Set::Linear& table, absl::Span<const int32_t> list,
             const AttentionPlan& plan, const typename Set::Bias& bias) {
      { set.Embed(table, list, list) } -> std::same_as<typename Set::Matrix>;
      { set.Plan(plan, bias)(x, x) } -> std::same_as<typename Set::Matrix>;
    };

}  // namespace tokendrop

#endif  // TOKENDROP_MODEL_TRANSFORMER_KERNELS_H_
