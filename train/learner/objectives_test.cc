#include "train/learner/objectives.h"

#include <cmath>

#include "model/backends/aten/aten_kernels.h"
#include "model/transformer/transformer.h"
#include "testing/support/test_device.h"
#include "testing/support/tiny_model.h"
#include "train/data/token_drop.h"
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
    const Transformer<AtenKernels> model(
        config_, AtenWeights(ToDevice(host_, at::kCPU)));
    AtenKernels kernels(config_, at::device(at::kCPU).dtype(at::kFloat));
    const at::Tensor encoded = model.Encode(kernels, batch_.sources);
    encoded_ = ToHost(encoded);
    decoded_ = ToHost(
        model.TeacherForce(kernels, batch_.sources, encoded, batch_.inputs));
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
  double sum = 0;
  for (size_t t = 0; t < batch_.labels.size(); ++t) {
    std::vector<double> logits(7);
    for (size_t v = 0; v < logits.size(); ++v) {
      logits[v] =
          Dot(decoded_, t, host_["model.decoder.embed_tokens.weight"], v) +
          host_["final_logits_bias"].values[v];
    }
    sum += CrossEntropy(logits, batch_.labels[t], 0.1);
  }
  const at::Tensor loss = Compute().translation;
  EXPECT_NEAR(loss.item<double>(), sum, 5e-5);
  ExpectGradientsIn(loss, {"model.", "final_logits_bias"});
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
