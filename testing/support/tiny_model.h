#ifndef TOKENDROP_TESTING_SUPPORT_TINY_MODEL_H_
#define TOKENDROP_TESTING_SUPPORT_TINY_MODEL_H_

#include <vector>

#include "base/random.h"
#include "model/transformer/tensor_table.h"
#include "model/vocabulary/tokenizer.h"

namespace tokendrop {

inline constexpr SpecialIds kTinySpecial = {
    .end = 0, .unknown = 1, .padding = 2, .dropped = 3};

// No size is a multiple of a vector's, so every loop has a remainder.
inline ModelConfig TinyConfig(NormPlacement norm, bool joint) {
  return {.width = 18,
          .feed_forward_width = 70,
          .heads = 3,
          .encoder_layers = 2,
          .decoder_layers = 2,
          .norm = norm,
          .activation = joint ? Activation::kRelu : Activation::kSwish,
          .scale_embeddings = joint,
          .joint_vocabulary = joint,
          .source_vocabulary_size = joint ? 7 : 9,
          .target_vocabulary_size = 7,
          .max_source_length = 16,
          .max_positions = 16};
}

// Fused attention and the CUDA kernels need multiples of 8.
inline ModelConfig WithHeads(ModelConfig config, int heads, int head_width) {
  config.heads = heads;
  config.width = heads * head_width;
  config.feed_forward_width = 72;
  return config;
}

// With all that sets a T5 apart. The tied form is the original, and the other
// that of Flan-T5.
inline ModelConfig AsT5(ModelConfig config, bool tied) {
  config = WithHeads(config, 2, 8);
  config.head_width = 16;
  config.relative_buckets = 8;
  config.relative_distance = 9;
  config.biases = config.output_bias = config.scale_attention = false;
  config.rms_norm = true;
  config.norm_epsilon = 0.01F;
  config.scale_output = config.tied_output = tied;
  config.gated = !tied;
  config.activation = tied ? Activation::kRelu : Activation::kGeluTanh;
  return config;
}

// Biases and norms too are off their initial values, so that a slip shows.
inline HostTensors RandomTensors(const std::vector<TensorSpec>& table,
                                 uint64_t seed) {
  HostTensors tensors = InitialTensors(table, seed);
  Random random(seed);
  for (auto& [name, tensor] : tensors) {
    for (float& x : tensor.values)
      x += static_cast<float>(random.Uniform() - 0.5) / 3;
  }
  return tensors;
}

}  // namespace tokendrop

#endif  // TOKENDROP_TESTING_SUPPORT_TINY_MODEL_H_
