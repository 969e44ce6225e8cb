#include "train/learner/objectives.h"

#include <gmock/gmock.h>

#include <cmath>

#include "model/backends/aten/aten_kernels.h"
#include "model/transformer/transformer.h"
#include "testing/support/test_device.h"
#include "testing/support/tiny_model.h"
#include "train/data/row_sampling.h"
#include "train/data/token_drop.h"
#include "train/learner/adversary.h"
#include "train/learner/language_model.h"
#include "train/learner/learner.h"

namespace tokendrop {
namespace {

constexpr const char* kSourceEmbedding = "model.encoder.embed_tokens.weight";

// Row `a_row` of `a` times row `b_row` of `b`.
double Dot(const HostTensor& a, size_t a_row, const HostTensor& b,
           size_t b_row) {
  const size_t width = a.shape[1];
  double sum = 0;
  for (size_t i = 0; i < width; ++i)
    sum += a.values[a_row * width + i] * b.values[b_row * width + i];
  return sum;
}

double CrossEntropy(const std::vector<double>& logits, TokenId label,
                    double smoothing) {
  double total = 0;
  double mean = 0;
  for (const double logit : logits) {
    total += std::exp(logit);
    mean += logit / static_cast<double>(logits.size());
  }
  return std::log(total) - (1 - smoothing) * logits[label] - smoothing * mean;
}

// The losses are worked out with plain loops from the stacks' outputs.
class ObjectivesTest : public ::testing::Test {
 protected:
  ObjectivesTest() {
    // Rows 1 and 4 were dropped. Row 2 was <unk> already, and 8 is in no row.
    batch_.Add({4, 1, 1, 0}, {5, 6, 0});
    batch_.Add({1, 6, 0}, {4, 0});
    batch_.dropped_rows = {1, 4};
    batch_.dropped_ids = {7, 5};
    batch_.clean_sources = UndroppedSources(batch_);
    batch_.clean_inputs = batch_.inputs;
    batch_.inputs.ids[1] = kTinySpecial.unknown;
    std::tie(encoded_, decoded_) = Outputs(batch_.sources, batch_.inputs);
  }

  std::pair<HostTensor, HostTensor> Outputs(const Sequences& sources,
                                            const Sequences& inputs) const {
    const Transformer<AtenKernels> model(
        config_, AtenWeights(ToDevice(host_, at::kCPU)));
    AtenKernels kernels(config_, at::device(at::kCPU).dtype(at::kFloat));
    const at::Tensor encoded = model.Encode(kernels, sources);
    return {ToHost(encoded),
            ToHost(model.TeacherForce(kernels, sources, encoded, inputs))};
  }

  std::vector<double> Logits(const HostTensor& decoded, size_t row) {
    std::vector<double> logits(7);
    for (size_t v = 0; v < logits.size(); ++v) {
      logits[v] =
          Dot(decoded, row, host_["model.decoder.embed_tokens.weight"], v) +
          host_["final_logits_bias"].values[v];
    }
    return logits;
  }

  double LabelLoss(const HostTensor& decoded, double smoothing) {
    double sum = 0;
    for (size_t t = 0; t < batch_.labels.size(); ++t)
      sum += CrossEntropy(Logits(decoded, t), batch_.labels[t], smoothing);
    return sum;
  }

  Losses Compute(const LossOptions& options = {}) {
    weights_ = ToDevice(host_, TorchDevice(TestDevice()));
    for (const auto& [name, weight] : weights_) weight.set_requires_grad(true);
    return ComputeLosses(config_, weights_, batch_, options, {});
  }

  // Checks that `loss` moves just the weights with one of `prefixes`.
  void ExpectGradientsIn(const at::Tensor& loss,
                         const std::vector<std::string>& prefixes) {
    loss.backward();
    for (const auto& [name, weight] : weights_) {
      if (name.ends_with("k_proj.bias")) continue;  // Softmax cancels it.
      const bool wanted = std::ranges::any_of(
          prefixes, [&](auto& p) { return name.starts_with(p); });
      EXPECT_EQ(weight.grad().defined() && weight.grad().any().item<bool>(),
                wanted)
          << name;
    }
  }

  bool UnusedEmbeddingMoves() {
    return weights_[kSourceEmbedding].grad()[8].any().item<bool>();
  }

  ModelConfig config_ = TinyConfig(NormPlacement::kPre, /*joint=*/false);
  HostTensors host_ = RandomTensors(TrainedTensorTable(config_), 3);
  Tensors weights_;
  TrainingBatch batch_;
  HostTensor encoded_;
  HostTensor decoded_;
};

TEST_F(ObjectivesTest, Translation) {
  const at::Tensor loss = Compute().translation;
  EXPECT_NEAR(loss.item<double>(), LabelLoss(decoded_, 0.1), 5e-5);
  ExpectGradientsIn(loss, {"model.", "final_logits_bias"});
}

TEST_F(ObjectivesTest, Consistency) {
  const HostTensor clean =
      Outputs(batch_.clean_sources, batch_.clean_inputs).second;
  double divergence = 0;
  for (size_t t = 0; t < batch_.labels.size(); ++t) {
    for (TokenId v = 0; v < 7; ++v) {
      const double log_p = -CrossEntropy(Logits(clean, t), v, 0);
      const double log_q = -CrossEntropy(Logits(decoded_, t), v, 0);
      divergence += std::exp(log_p) * (log_p - log_q);
    }
  }
  const double mean = (LabelLoss(clean, 0.1) + LabelLoss(decoded_, 0.1)) / 2;
  const Losses losses =
      Compute({.rtd_weight = 0, .dtp_weight = 0, .consistency_weight = 3});
  EXPECT_NEAR(losses.consistency.item<double>(), divergence, 5e-5);
  EXPECT_NEAR(losses.total.item<double>(), mean + 3 * divergence, 2e-4);
  ExpectGradientsIn(losses.consistency, {"model.", "final_logits_bias"});
  // Piece 7 is only in the clean pass, and <unk> as an input only in the other.
  EXPECT_TRUE(weights_[kSourceEmbedding].grad()[7].any().item<bool>());
  EXPECT_TRUE(weights_[kSourceEmbedding].grad()[1].any().item<bool>());
}

TEST_F(ObjectivesTest, ImportanceIsHowFastTheLossChangesWithAnEmbedding) {
  const std::vector<float> importance =
      Importance(config_, ToDevice(host_, at::kCPU), batch_, {.fused = true});
  // Piece 7 stands once, in row 1, and the model does not scale embeddings.
  constexpr float kStep = 1e-2F;
  double squares = 0;
  for (int i = 0; i < config_.width; ++i) {
    float& value = host_[kSourceEmbedding].values[7 * config_.width + i];
    const auto loss_after = [&](float change) {
      value += change;
      return LabelLoss(
          Outputs(batch_.clean_sources, batch_.clean_inputs).second, 0);
    };
    const double above = loss_after(kStep);
    squares += std::pow((above - loss_after(-2 * kStep)) / (2 * kStep), 2);
    value += kStep;
  }
  EXPECT_NEAR(importance[1], std::sqrt(squares), 0.01 * importance[1]);
}

TEST_F(ObjectivesTest, TheAdversarialLossIsThatOfTheAttackedPairs) {
  host_ = RandomTensors(TrainedTensorTable(config_, {}, true), 3);
  batch_.seeds = {1, 2};
  batch_.source_rules = batch_.target_rules = {.kept = {0}, .banned = {0}};
  const LossOptions options{
      .rtd_weight = 0, .dtp_weight = 0, .adversary = {.on = true}};
  const Losses losses = Compute(options);
  const Attack attack =
      AttackPairs(config_, weights_, batch_, options.adversary, {});
  const double attacked =
      LabelLoss(Outputs(attack.sources, attack.inputs).second, 0.1);
  EXPECT_NEAR(losses.adversarial.item<double>(), attacked, 5e-5);
  EXPECT_NEAR(losses.total.item<double>(),
              losses.translation.item<double>() + attacked +
                  attack.language_model_loss.item<double>(),
              2e-4);
  ExpectGradientsIn(losses.adversarial, {"model.", "final_logits_bias"});
  ExpectGradientsIn(
      Compute(options).language_models,
      {"lm.", kSourceEmbedding, "model.decoder.embed_tokens.weight"});
}

TEST_F(ObjectivesTest, ALanguageModelGuessesAWordFromAllTheOthers) {
  host_ = RandomTensors(TrainedTensorTable(config_, {}, true), 3);
  const auto guess = [&](const Sequences& sentences) {
    return GuessWords(config_, ToDevice(host_, at::kCPU), PairSide::kSource,
                      sentences, 4, {.fused = true});
  };
  Sequences sentences = batch_.clean_sources;
  const WordGuesses guesses = guess(sentences);
  const HostTensor states = ToHost(guesses.states);
  double sum = 0;
  for (size_t row = 0; row < sentences.ids.size(); ++row) {
    std::vector<double> logits(9);
    for (size_t v = 0; v < logits.size(); ++v)
      logits[v] = Dot(states, row, host_[kSourceEmbedding], v);
    sum += CrossEntropy(logits, sentences.ids[row], 0);
  }
  EXPECT_NEAR(guesses.loss.item<double>(), sum, 5e-5);

  sentences.ids[1] = 8;
  const at::Tensor moved =
      guess(sentences).states.sub(guesses.states).abs().amax(1).gt(1e-5);
  EXPECT_THAT(ToHost(moved.to(at::kFloat)).values,
              ::testing::ElementsAre(1, 0, 1, 1, 0, 0, 0));
}

TEST_F(ObjectivesTest, ReplacedTokenDetection) {
  double sum = 0;
  for (size_t row = 0; row < batch_.sources.ids.size(); ++row) {
    const double score =
        Dot(encoded_, row, host_[kRtdWeight], 0) + host_[kRtdBias].values[0];
    const double dropped = 1 / (1 + std::exp(-score));
    sum -= std::log(row == 1 || row == 4 ? dropped : 1 - dropped);
  }
  const at::Tensor loss = Compute().rtd;
  EXPECT_NEAR(loss.item<double>(), sum, 5e-5);
  ExpectGradientsIn(loss, {"model.encoder.", "rtd."});
  EXPECT_FALSE(UnusedEmbeddingMoves());
}

TEST_F(ObjectivesTest, DroppedTokenPrediction) {
  double sum = 0;
  for (size_t i = 0; i < 2; ++i) {
    std::vector<double> logits(9);
    for (size_t v = 0; v < logits.size(); ++v) {
      logits[v] =
          Dot(encoded_, batch_.dropped_rows[i], host_[kSourceEmbedding], v);
    }
    sum += CrossEntropy(logits, batch_.dropped_ids[i], 0);
  }
  const at::Tensor loss = Compute().dtp;
  EXPECT_NEAR(loss.item<double>(), sum, 5e-5);
  ExpectGradientsIn(loss, {"model.encoder."});
  EXPECT_TRUE(UnusedEmbeddingMoves());  // Only the tied prediction layer can.
}

TEST_F(ObjectivesTest, TheTotalIsWeighted) {
  const Losses losses = Compute({.rtd_weight = 2, .dtp_weight = 0.5});
  EXPECT_NEAR(losses.total.item<double>(),
              losses.translation.item<double>() +
                  2 * losses.rtd.item<double>() + losses.dtp.item<double>() / 2,
              5e-5);
}

TEST_F(ObjectivesTest, LossesAreFiniteWhenNothingOrEverythingIsDropped) {
  for (const double rate : {0.0, 1.0}) {
    batch_.dropped_rows.clear();
    batch_.dropped_ids.clear();
    Random random(1);
    DropTokens({DropMethod::kZeroOut, rate, rate}, kTinySpecial, kTinySpecial,
               random, batch_);
    EXPECT_TRUE(std::isfinite(Compute().total.item<double>()));
  }
}

}  // namespace
}  // namespace tokendrop
