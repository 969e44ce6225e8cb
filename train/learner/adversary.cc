#include "train/learner/adversary.h"

#include <ATen/ops/cosine_similarity.h>
#include <ATen/ops/linear.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "train/data/row_sampling.h"
#include "train/learner/language_model.h"

namespace tokendrop {
namespace {

constexpr int64_t kCandidates = 10;

// Of a target word's likelihood. The translation model has the rest.
constexpr double kLanguageModelShare = 0.5;

// Keys of the random streams. Stream 0 redraws dropped tokens.
enum Stream : uint8_t { kSource = 1, kTarget };

std::vector<int32_t> SampleShare(const Sequences& sentences,
                                 const TokenRules& rules,
                                 absl::Span<const float> weights, double share,
                                 const TrainingBatch& batch, Stream stream) {
  const auto count = [share](int, int replaceable) {
    return static_cast<int>(std::ceil(share * replaceable));
  };
  return SampleRows(sentences, rules, weights, count, batch.seeds, stream);
}

at::Tensor Probabilities(const TrainedLayer& layer, const at::Tensor& states,
                         const at::Tensor& rows) {
  return at::linear(states.detach().index_select(0, rows), layer.weight,
                    layer.bias)
      .softmax(1, at::kFloat);
}

void Replace(absl::Span<const int32_t> rows, const at::Tensor& candidates,
             const at::Tensor& embeddings, const at::Tensor& gradient,
             Sequences& sentences) {
  std::vector<TokenId> originals;
  originals.reserve(rows.size());
  for (const int32_t row : rows) originals.push_back(sentences.ids[row]);
  const std::vector<TokenId> words = MostHarmful(
      embeddings, originals, candidates,
      gradient.index_select(0, IndexTensor(rows, gradient.device())));
  for (size_t i = 0; i < rows.size(); ++i) sentences.ids[rows[i]] = words[i];
}

// Returns the rows of `attack.sources` that it replaced.
std::vector<int32_t> AttackSources(Network& model, const TrainingBatch& batch,
                                   const at::Tensor& guesses, double share,
                                   Attack& attack) {
  std::vector<int32_t> rows = SampleShare(attack.sources, batch.source_rules,
                                          {}, share, batch, kSource);
  if (rows.empty()) return rows;
  const Sensitivity clean = model.Examine(attack.sources, attack.inputs,
                                          batch.labels, PairSide::kSource, {});
  const TrainedLayer embeddings = model.Embeddings(PairSide::kSource);
  const at::Tensor likelihood =
      Probabilities(embeddings, guesses, IndexTensor(rows, guesses.device()));
  Replace(rows, LikelyWords(likelihood, batch.source_rules.banned),
          embeddings.weight, clean.gradient, attack.sources);
  return rows;
}

// A target word is drawn by the attention that the row which predicts it pays
// to `replaced` source rows. The decoder reads that word one row later.
void AttackInputs(Network& model, const TrainingBatch& batch,
                  const at::Tensor& guesses, double share,
                  absl::Span<const int32_t> replaced, Attack& attack) {
  const at::Tensor marks =
      guesses.new_zeros({std::ssize(attack.sources.ids)}, at::kFloat)
          .index_fill_(0, IndexTensor(replaced, guesses.device()), 1);
  const Sensitivity attacked = model.Examine(
      attack.sources, attack.inputs, batch.labels, PairSide::kTarget, marks);
  std::vector<int32_t> rows =
      SampleShare({batch.labels, attack.inputs.offsets}, batch.target_rules,
                  ToHost(attacked.attention).values, share, batch, kTarget);
  if (rows.empty()) return;
  const at::Tensor predicting = IndexTensor(rows, guesses.device());
  const TrainedLayer embeddings = model.Embeddings(PairSide::kTarget);
  const at::Tensor likelihood =
      Probabilities(model.output(), attacked.decoded, predicting)
          .lerp(Probabilities(embeddings, guesses, predicting),
                kLanguageModelShare);
  for (int32_t& row : rows) ++row;
  Replace(rows, LikelyWords(likelihood, batch.target_rules.banned),
          embeddings.weight, attacked.gradient, attack.inputs);
}

}  // namespace

at::Tensor LikelyWords(const at::Tensor& probabilities,
                       absl::Span<const TokenId> banned) {
  const int64_t allowed = probabilities.size(1) -
                          std::ssize(std::set(banned.begin(), banned.end()));
  return std::get<1>(
      probabilities
          .index_fill(1, IndexTensor(banned, probabilities.device()), -1)
          .topk(std::clamp<int64_t>(allowed, 1, kCandidates), 1));
}

std::vector<TokenId> MostHarmful(const at::Tensor& embeddings,
                                 absl::Span<const TokenId> originals,
                                 const at::Tensor& candidates,
                                 const at::Tensor& gradient) {
  const at::Tensor old = IndexTensor(originals, embeddings.device());
  const at::Tensor moves =  // [P, candidates, D]
      embeddings.index_select(0, candidates.flatten())
          .unflatten(0, candidates.sizes())
          .sub(embeddings.index_select(0, old).unsqueeze(1));
  const at::Tensor best =
      at::cosine_similarity(moves, gradient.unsqueeze(1), 2, /*eps=*/1e-20)
          .masked_fill(candidates.eq(old.unsqueeze(1)), kNever)
          .argmax(1, /*keepdim=*/true);
  const at::Tensor words = candidates.gather(1, best).to(at::kCPU, at::kInt);
  return {words.data_ptr<TokenId>(), words.data_ptr<TokenId>() + words.numel()};
}

Attack AttackPairs(const ModelConfig& config, const Tensors& weights,
                   const TrainingBatch& batch, const AdversaryOptions& options,
                   const PassOptions& pass) {
  const int longest = batch.Longest();
  const WordGuesses source =
      GuessWords(config, weights, PairSide::kSource, batch.clean_sources,
                 longest, pass.Another(kSource));
  const WordGuesses target = GuessWords(config, weights, PairSide::kTarget,
                                        {batch.labels, batch.inputs.offsets},
                                        longest, pass.Another(kTarget));
  Attack attack{.sources = batch.clean_sources,
                .inputs = batch.clean_inputs,
                .language_model_loss = source.loss.add(target.loss)};
  const auto model = Network::CreateFixed(config, weights, longest, pass);
  const std::vector<int32_t> replaced =
      AttackSources(*model, batch, source.states, options.source_share, attack);
  if (options.target_share > 0) {
    AttackInputs(*model, batch, target.states, options.target_share, replaced,
                 attack);
  }
  return attack;
}

}  // namespace tokendrop
