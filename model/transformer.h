#ifndef TOKENDROP_MODEL_TRANSFORMER_H_
#define TOKENDROP_MODEL_TRANSFORMER_H_

#include <ATen/core/Tensor.h>

#include <functional>
#include <vector>

#include "absl/types/span.h"
#include "model/config.h"
#include "model/kernels.h"
#include "model/rows.h"
#include "model/tensors.h"

namespace tokendrop {

// The Transformer of Vaswani et al. (2017), for training and for decoding.
// Immutable, so threads may share it. Throws what LibTorch throws.
//
// Shapes: S source tokens, T target tokens, D width, V target vocabulary.
class Transformer {
 public:
  // How the decoder's attention reaches keys and values, which training has at
  // hand and search keeps in a cache.
  struct DecoderContext {
    // Given a layer's queries [T, D] and its new keys and values [T, 2D].
    std::function<at::Tensor(int layer, const at::Tensor& queries,
                             const at::Tensor& keys)>
        attend_to_history;
    std::function<at::Tensor(int layer, const at::Tensor& queries)>
        attend_to_source;
  };

  // `weights` are those of TensorTable(config), on one device. With AtenKernels
  // gradients flow back to them; make a new Transformer after each update.
  Transformer(const ModelConfig& config, const Tensors& weights,
              const Kernels& kernels, double dropout = 0);

  at::Tensor Encode(const Sequences& sources) const;  // [S, D]

  // The keys and values [S, 2D] that decoder layer `layer` sees of the source.
  at::Tensor SourceKeys(int layer, const at::Tensor& encoded) const;

  at::Tensor Decode(absl::Span<const TokenId> ids,
                    absl::Span<const int32_t> positions,
                    const DecoderContext& context) const;  // [T, D]

  // Decodes whole sequences at once, each token seeing only those before it.
  at::Tensor TeacherForce(const Sequences& sources, const at::Tensor& encoded,
                          const Sequences& inputs) const;  // [T, D]

  at::Tensor Logits(const at::Tensor& decoded) const;  // [T, V]

  // `plan` must outlive the result.
  Attention Plan(const AttentionPlan& plan) const;

  const ModelConfig& config() const { return config_; }
  const Kernels& kernels() const { return *kernels_; }
  c10::Device device() const { return positions_.device(); }

 private:
  struct AttentionWeights {
    Affine norm, query, key_value, output;
  };
  struct Layer {
    AttentionWeights self;
    AttentionWeights cross;  // In the decoder only.
    Affine norm, expand, contract;
  };
  struct Stack {
    at::Tensor embedding;
    std::vector<Layer> layers;
    Affine norm;  // With pre-norm only.
  };

  Stack MakeStack(const Tensors& weights, const std::string& name,
                  int layers) const;
  at::Tensor Embed(const Stack& stack, absl::Span<const TokenId> ids,
                   absl::Span<const int32_t> positions) const;
  at::Tensor Project(const at::Tensor& x, const Affine& layer) const;
  template <typename Body>
  at::Tensor Residual(const at::Tensor& x, const Affine& norm,
                      const Affine& output, Body body) const;
  at::Tensor FeedForward(const at::Tensor& x, const Layer& layer) const;
  at::Tensor Finish(const at::Tensor& x, const Stack& stack) const;

  ModelConfig config_;
  const Kernels* kernels_;
  double dropout_;
  Stack encoder_;
  Stack decoder_;
  Affine output_;
  at::Tensor positions_;  // [max_positions, D]
};

}  // namespace tokendrop

#endif  // TOKENDROP_MODEL_TRANSFORMER_H_
