#include "train/learner/learner.h"

#include <cmath>

#include "testing/support/random_batch.h"
#include "testing/support/test_device.h"

namespace tokendrop {
namespace {

// After one step, Adam's first moments are a tenth of the gradients.
double Distance(const LearnerState& a, const LearnerState& b) {
  double apart = 0;
  double size = 0;
  for (const auto& [name, tensor] : a.first_moments) {
    const std::vector<float>& other = b.first_moments.at(name).values;
    for (size_t i = 0; i < other.size(); ++i) {
      apart += std::pow(tensor.values[i] - other[i], 2);
      size += std::pow(other[i], 2);
    }
  }
  return std::sqrt(apart / size);
}

class LearnerTest : public ::testing::Test {
 protected:
  LearnerState Step(Placement placement) {
    placement.device = TestDevice();
    const auto learner =
        Must(Learner::Create(config_, start_, options_, placement));
    result_ = Must(learner->Step(batch_, 0.1, 1));
    return Must(learner->State());
  }

  ModelConfig config_ = TinyConfig(NormPlacement::kPre, /*joint=*/true);
  LearnerState start_ = InitialState(config_, 1);
  LearnerOptions options_{.dropout = 0, .clip_norm = 0};
  TrainingBatch batch_ = RandomBatch(config_, 9, 12, 1);
  StepResult result_;
};

TEST_F(LearnerTest, AccumulatingGivesTheGradientsOfTheWholeBatch) {
  const LearnerState whole = Step({});
  const StepResult expected = result_;
  ASSERT_GT(expected.losses.dtp, 0);
  for (const int passes : {2, 5, 30}) {
    EXPECT_LT(Distance(Step({.accumulate = passes}), whole), 1e-5) << passes;
    EXPECT_NEAR(result_.losses.total, expected.losses.total, 1e-5);
    EXPECT_NEAR(result_.losses.dtp, expected.losses.dtp, 1e-5);
  }
}

TEST_F(LearnerTest, SoItDoesWhenTheModelChoosesWhatIsCorrupted) {
  options_.loss = {.consistency_weight = 1,
                   .drop_by = DropBy::kImportance,
                   .adversary = {.on = true}};
  start_ = InitialState(config_, 1, {}, {}, /*language_models=*/true);
  const LearnerState whole = Step({});
  EXPECT_LT(Distance(Step({.accumulate = 3}), whole), 1e-4);
  for (const Precision precision : {Precision::kBf16, Precision::kFp16}) {
    EXPECT_LT(Distance(Step({.precision = precision}), whole), 0.3);
  }
}

TEST_F(LearnerTest, TheAverageFollowsTheWeightsAndIsWhatValidates) {
  options_.average_decay = 0.2;
  const std::string name = EmbeddingName(config_, "encoder");
  // The first update keeps only 2/11 of the average.
  for (const double kept : {2.0 / 11, 0.2}) {
    const float before = start_.result().at(name).values[100];
    start_ = Step({});
    EXPECT_NEAR(start_.averages[name].values[100],
                kept * before + (1 - kept) * start_.weights[name].values[100],
                1e-6);
  }
  const auto loss = [&] {
    return Must(Must(Learner::Create(config_, start_, options_, {}))
                    ->CrossEntropy(batch_));
  };
  const double averaged = loss();
  options_.average_decay = 0;
  EXPECT_NE(loss(), averaged);
  start_.weights = start_.averages;
  EXPECT_EQ(loss(), averaged);
}

TEST_F(LearnerTest, TheLossIsPerTargetToken) {
  options_.loss = {.label_smoothing = 0};
  Step({});
  const StepResult once = result_;
  TrainingBatch twice{.sources = batch_.sources,
                      .inputs = batch_.inputs,
                      .labels = batch_.labels};
  for (int i = 0; i < batch_.sources.size(); ++i) {
    twice.sources.Add(batch_.sources[i]);
    twice.inputs.Add(batch_.inputs[i]);
  }
  twice.labels.insert(twice.labels.end(), batch_.labels.begin(),
                      batch_.labels.end());
  const auto learner = Must(Learner::Create(config_, start_, options_, {}));
  EXPECT_NEAR(Must(learner->CrossEntropy(twice)), once.losses.translation,
              1e-5);
}

TEST_F(LearnerTest, ClippingScalesTheGradientsDownToTheNorm) {
  const LearnerState free = Step({});
  options_.clip_norm = result_.gradient_norm / 4;
  EXPECT_NEAR(Distance(Step({}), free), 0.75, 1e-5);
}

TEST_F(LearnerTest, HalfPrecisionsComeCloseToFp32) {
  const LearnerState exact = Step({});
  for (const Precision precision : {Precision::kBf16, Precision::kFp16}) {
    const double distance = Distance(Step({.precision = precision}), exact);
    EXPECT_GT(distance, 1e-5);
    EXPECT_LT(distance, precision == Precision::kBf16 ? 0.1 : 0.03);
  }
}

TEST_F(LearnerTest, AnOverflowInFp16LowersTheScaleAndLosesNoStep) {
  const LearnerState exact = Step({});
  start_.loss_scale = 0x1p24;
  const LearnerState scaled = Step({.precision = Precision::kFp16});
  EXPECT_LT(scaled.loss_scale, 0x1p24);
  EXPECT_EQ(scaled.updates, 1);
  EXPECT_LT(Distance(scaled, exact), 0.03);

  start_.loss_scale = 4;
  start_.updates = 1999;
  EXPECT_EQ(Step({.precision = Precision::kFp16}).loss_scale, 8);
}

// The model's own tensors lie behind one that is never used.
class LargeLearnerTest : public LearnerTest {};

TEST_F(LargeLearnerTest, MoreWeightsThanAnInt32CountsLearnAsFewDo) {
  const Device device = TestDevice();
  if (device.is_cpu() ||
      Must(gpu::DescribeCard(device.gpu)).free_bytes < int64_t{48} << 30)
    GTEST_SKIP() << "needs a GPU with 48 GiB free";
  const auto second_step = [&] {
    const auto learner =
        Must(Learner::Create(config_, start_, options_, {.device = device}));
    Must(learner->Step(batch_, 0.01, 1));
    return Must(learner->Step(batch_, 0.01, 1));
  };
  const StepResult expected = second_step();
  constexpr int64_t kUnused = int64_t{1} << 31;
  for (HostTensors* tensors :
       {&start_.weights, &start_.first_moments, &start_.second_moments})
    (*tensors)["a"] = {{kUnused}, std::vector<float>(kUnused)};
  const StepResult found = second_step();
  EXPECT_NEAR(found.losses.total, expected.losses.total, 1e-3);
  EXPECT_NEAR(found.gradient_norm, expected.gradient_norm, 1e-3);
}

TEST_F(LearnerTest, AStepThatIsNotFiniteChangesNothing) {
  for (float& x : start_.weights[EmbeddingName(config_, "encoder")].values)
    x *= 1e30F;
  for (const Precision precision : {Precision::kFp32, Precision::kFp16}) {
    EXPECT_TRUE(Step({.precision = precision}) == start_);
    EXPECT_TRUE(result_.skipped);
  }
}

}  // namespace
}  // namespace tokendrop
