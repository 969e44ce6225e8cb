#ifndef TOKENDROP_TRAIN_LEARNER_ADVERSARY_H_
#define TOKENDROP_TRAIN_LEARNER_ADVERSARY_H_

#include <ATen/core/Tensor.h>

#include <vector>

#include "train/data/training_batch.h"
#include "train/learner/loss_options.h"
#include "train/learner/network.h"

// Cheng, Jiang and Macherey 2019, Robust Neural Machine Translation with Doubly
// Adversarial Inputs. Shapes: P positions, V vocabulary, D width.
namespace tokendrop {

// The likeliest ten pieces [P, 10] of each row of `probabilities` [P, V]. No
// banned one is among them, so a small vocabulary may give fewer.
at::Tensor LikelyWords(const at::Tensor& probabilities,
                       absl::Span<const TokenId> banned);

// For each of `originals`, that other candidate whose embedding lies most
// nearly in the direction of `gradient` [P, D] from the original's.
std::vector<TokenId> MostHarmful(const at::Tensor& embeddings,
                                 absl::Span<const TokenId> originals,
                                 const at::Tensor& candidates,
                                 const at::Tensor& gradient);

// The clean pairs of a batch, with words replaced. The labels stay.
struct Attack {
  Sequences sources;
  Sequences inputs;
  at::Tensor language_model_loss;  // Of both sides, on the clean pairs.
};

// `weights` include those of LanguageModelTable.
Attack AttackPairs(const ModelConfig& config, const Tensors& weights,
                   const TrainingBatch& batch, const AdversaryOptions& options,
                   const PassOptions& pass);

}  // namespace tokendrop

#endif  // TOKENDROP_TRAIN_LEARNER_ADVERSARY_H_
