#ifndef TOKENDROP_TRAIN_LEARNER_LANGUAGE_MODEL_H_
#define TOKENDROP_TRAIN_LEARNER_LANGUAGE_MODEL_H_

#include <ATen/core/Tensor.h>

#include <vector>

#include "model/transformer/tensor_table.h"
#include "train/learner/network.h"

// The bidirectional language models that propose an adversary's words. Each
// side has two stacks like the encoder, which read in opposite directions, and
// a layer that joins them. The embeddings are the translation model's.
namespace tokendrop {

// For both sides. Every name starts with "lm.".
std::vector<TensorSpec> LanguageModelTable(const ModelConfig& config);

// Shapes: R tokens, D width.
struct WordGuesses {
  // [R, D]. Times the embeddings, a row is the logits of its token, given all
  // the others of its sentence.
  at::Tensor states;
  at::Tensor loss;  // The tokens' summed negative log-probability.
};

WordGuesses GuessWords(const ModelConfig& config, const Tensors& weights,
                       PairSide side, const Sequences& sentences, int longest,
                       const PassOptions& pass);

}  // namespace tokendrop

#endif  // TOKENDROP_TRAIN_LEARNER_LANGUAGE_MODEL_H_
