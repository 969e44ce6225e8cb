#ifndef TOKENDROP_TRAIN_LEARNER_NETWORK_H_
#define TOKENDROP_TRAIN_LEARNER_NETWORK_H_

#include <ATen/core/Tensor.h>

#include <cstdint>
#include <memory>

#include "absl/types/span.h"
#include "base/random.h"
#include "model/backends/aten/tensors.h"
#include "model/backends/device.h"
#include "model/transformer/config.h"
#include "model/transformer/rows.h"
#include "train/kernels/trained_weights.h"

// Shapes: S source tokens, T target tokens, D width.
namespace tokendrop {

// How one pass through a model is computed.
struct PassOptions {
  double dropout = 0;
  uint64_t seed = 0;  // Of the dropout.

  // FusedKernels, for a CPU, in place of PlainKernels.
  bool fused = false;
  Precision precision = Precision::kFp32;  // Of their products.

  FrozenModel* frozen = nullptr;  // Null if all weights learn.

  // The same, with other values for dropout to hit.
  PassOptions Another(uint64_t key) const {
    PassOptions other = *this;
    other.seed = Random::For({seed, key}).Next();
    return other;
  }
};

enum class PairSide : uint8_t { kSource, kTarget };

// What a model makes of sentence pairs. Nothing in it leads back to a weight.
struct Sensitivity {
  at::Tensor decoded;  // [T, D]

  // Of the labels' negative log-probability, by each embedded token of the
  // sources [S, D] or of the decoder's inputs [T, D].
  at::Tensor gradient;

  // [T]: each row's attention to the marked source rows, as the mean of all
  // heads and layers. Undefined if there are no marks.
  at::Tensor attention;
};

// A Transformer in training, with the kernels that a pass asks for. It throws
// what LibTorch throws.
class Network {
 public:
  // No sequence may have more than `longest` tokens.
  static std::unique_ptr<Network> Create(const ModelConfig& config,
                                         const Tensors& weights, int longest,
                                         const PassOptions& pass);

  // One with no dropout, whose weights get no gradient.
  static std::unique_ptr<Network> CreateFixed(const ModelConfig& config,
                                              Tensors weights, int longest,
                                              PassOptions pass);
  virtual ~Network() = default;

  virtual at::Tensor Encode(const Sequences& sources) = 0;  // [S, D]

  // The encoder, with each token seeing only those before it.
  virtual at::Tensor EncodeCausally(const Sequences& sources) = 0;

  virtual at::Tensor Decode(const Sequences& sources, const at::Tensor& encoded,
                            const Sequences& inputs) = 0;  // [T, D]

  // `layer` applied to `x`, never in int8.
  virtual at::Tensor Logits(const TrainedLayer& layer, const at::Tensor& x) = 0;

  // The summed cross-entropy of `layer` applied to `x`.
  virtual at::Tensor CrossEntropy(const TrainedLayer& layer,
                                  const at::Tensor& x,
                                  absl::Span<const TokenId> labels,
                                  double smoothing) = 0;

  // For a network from CreateFixed. `marks` [S] is 0 or 1, or undefined.
  virtual Sensitivity Examine(const Sequences& sources, const Sequences& inputs,
                              absl::Span<const TokenId> labels, PairSide side,
                              const at::Tensor& marks) = 0;

  virtual const TrainedLayer& output() const = 0;

  // As a layer with no bias, which gives a logit for each piece.
  virtual TrainedLayer Embeddings(PairSide side) const = 0;
};

}  // namespace tokendrop

#endif  // TOKENDROP_TRAIN_LEARNER_NETWORK_H_
