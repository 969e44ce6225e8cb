#include "train/learner/low_rank.h"

#include <numeric>

#include "testing/support/random_batch.h"
#include "testing/support/test_device.h"
#include "train/learner/learner.h"
#include "train/learner/objectives.h"

namespace tokendrop {
namespace {

constexpr LossOptions kAllLosses{.prediction_weight = 2};

// The teacher sees the sources with their dropped tokens put back.
TrainingBatch TaughtBatch(const ModelConfig& config) {
  TrainingBatch batch = RandomBatch(config, 9, 12, 1);
  batch.shortlist.resize(config.target_vocabulary_size);
  std::iota(batch.shortlist.begin(), batch.shortlist.end(), 0);
  return batch;
}

class LowRankTest : public ::testing::TestWithParam<int> {
 protected:
  static ModelConfig Config() {
    const ModelConfig own = TinyConfig(NormPlacement::kPre, /*joint=*/true);
    return GetParam() == 0 ? own : AsT5(own, /*tied=*/GetParam() == 1);
  }

  LowRankTest() {
    // So that a ReLU leaves few values, and the sparse products run.
    for (auto& [name, tensor] : frozen_) {
      if (!name.ends_with("fc1.bias")) continue;
      for (float& bias : tensor.values) bias -= 1.5F;
    }
  }

  Losses Compute(const LossOptions& options, bool fused,
                 Precision precision = Precision::kFp32) {
    weights_ = ToDevice(trained_, at::kCPU);
    for (const auto& [name, weight] : weights_) weight.set_requires_grad(true);
    FrozenModel frozen(frozen_, AdapterScales(frozen_, trained_), at::kCPU);
    Losses losses = ComputeLosses(
        config_, weights_, batch_, options,
        {.fused = fused, .precision = precision, .frozen = &frozen});
    losses.total.backward();
    for (const auto& [name, weight] : frozen.tensors())
      EXPECT_FALSE(weight.grad().defined()) << name;
    return losses;
  }

  ModelConfig config_ = Config();
  AdapterShape shape_{.rank = 3};
  HostTensors frozen_ = RandomTensors(TensorTable(config_), 1);
  HostTensors trained_ = RandomTensors(TrainedTensorTable(config_, shape_), 2);
  TrainingBatch batch_ = TaughtBatch(config_);
  Tensors weights_;
};

TEST_P(LowRankTest, FusedLossesAndGradientsEqualThePlainOnes) {
  const auto plain = Compute(kAllLosses, false).total.item<double>();
  const Tensors expected = weights_;
  EXPECT_NEAR(Compute(kAllLosses, true).total.item<double>(), plain,
              1e-4 * plain);
  for (const auto& [name, weight] : expected) {
    const auto size = weight.grad().norm().item<double>();
    EXPECT_GT(size, 0) << name;
    EXPECT_LT(weights_[name].grad().sub(weight.grad()).norm().item<double>(),
              1e-3 * size)
        << name;
  }
}

TEST_P(LowRankTest, InInt8TheLossAndTheGradientAreClose) {
  const auto exact = Compute(kAllLosses, true).total.item<double>();
  const Tensors expected = weights_;
  EXPECT_NEAR(Compute(kAllLosses, true, Precision::kInt8).total.item<double>(),
              exact, 0.01 * exact);
  double error = 0;
  double size = 0;
  for (const auto& [name, weight] : expected) {
    error +=
        weights_[name].grad().sub(weight.grad()).square().sum().item<double>();
    size += weight.grad().square().sum().item<double>();
  }
  EXPECT_GT(error, 0);
  // Random weights make attention sharp, which magnifies the rounding. An
  // unrelated gradient of this size would give 2.
  EXPECT_LT(error / size, 0.2);
}

TEST_P(LowRankTest, TheMergedModelHasTheAdaptedOnesLoss) {
  const auto adapted = Compute({}, true).translation.item<double>();
  HostTensors merged = frozen_;
  Merge({.factors = ScaledFactors(frozen_, trained_)}, merged);
  EXPECT_FALSE(merged == frozen_);
  merged.merge(trained_);
  EXPECT_NEAR(ComputeLosses(config_, ToDevice(merged, at::kCPU), batch_, {}, {})
                  .translation.item<double>(),
              adapted, 1e-4 * adapted);
}

TEST_P(LowRankTest, ANewAdapterAgreesWithItsTeacherOnlyOnCleanText) {
  trained_ = InitialState(config_, 1, {}, shape_).weights;
  const Losses noisy = Compute(kAllLosses, true);
  EXPECT_GT(noisy.prediction.item<double>(), 1e-3);
  batch_.sources = batch_.clean_sources;
  const Losses clean = Compute(kAllLosses, true);
  EXPECT_NEAR(clean.prediction.item<double>(), 0, 1e-4);
}

TEST_P(LowRankTest, StepsBringTheStudentCloserAndStoreNoFrozenWeight) {
  shape_.layers = AdaptedLayers::kEncoder;
  const LearnerOptions options{.loss = {.rtd_weight = 0,
                                        .dtp_weight = 0,
                                        .translation_weight = 0,
                                        .prediction_weight = 1},
                               .dropout = 0};
  const auto learner = Must(
      Learner::Create(config_, InitialState(config_, 1, {}, shape_), options,
                      {.device = TestDevice(), .accumulate = 2}, &frozen_));
  const StepResult first = Must(learner->Step(batch_, 0.01, 1));
  StepResult last;
  for (int i = 0; i < 60; ++i) last = Must(learner->Step(batch_, 0.01, 1));
  EXPECT_LT(last.losses.prediction, 0.8 * first.losses.prediction);
  const LearnerState state = Must(learner->State());
  for (const auto& [name, moment] : state.first_moments) {
    EXPECT_FALSE(frozen_.contains(name) || name.starts_with("model.decoder"))
        << name;
  }
}

INSTANTIATE_TEST_SUITE_P(OursAndBothT5s, LowRankTest, ::testing::Range(0, 3));

}  // namespace
}  // namespace tokendrop
