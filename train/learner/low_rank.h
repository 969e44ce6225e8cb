#ifndef TOKENDROP_TRAIN_LEARNER_LOW_RANK_H_
#define TOKENDROP_TRAIN_LEARNER_LOW_RANK_H_

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "base/names.h"
#include "model/huggingface/adapter.h"
#include "model/transformer/tensor_table.h"

// Training a low-rank adapter (Hu et al. 2021) beside frozen weights.
namespace tokendrop {

enum class AdaptedLayers : uint8_t { kAll, kEncoder };
inline constexpr EnumNames<AdaptedLayers, 2> kAdaptedLayersNames{
    "choice of layers", {"all", "encoder"}};

struct AdapterShape {
  int rank = 0;  // 0 is no adapter: all weights learn.
  AdaptedLayers layers = AdaptedLayers::kAll;
};

// The factors for every linear layer of attention and of feed-forward in
// `shape.layers`. Their product starts as zero.
std::vector<TensorSpec> AdapterTable(const ModelConfig& config,
                                     const AdapterShape& shape);

// What multiplies the product of the factors, for each of `frozen` that has
// some in `trained`. It follows the size of the weight, which in T5 differs
// twentyfold between layers, so one learning rate serves every layer, rank and
// family.
std::map<std::string, double> AdapterScales(const HostTensors& frozen,
                                            const HostTensors& trained);

// The factors in `trained`, with their scales and `strength` in them.
HostTensors ScaledFactors(const HostTensors& frozen, const HostTensors& trained,
                          double strength = 1);

}  // namespace tokendrop

#endif  // TOKENDROP_TRAIN_LEARNER_LOW_RANK_H_
