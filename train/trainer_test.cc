#include "train/trainer.h"

#include <set>

#include "model/checkpoint.h"
#include "testing/temp_folder.h"
#include "train/training_state.h"

namespace tokendrop {
namespace {

// Four to six different digits, spelled out in English and in German.
ParallelText Digits(int count, uint64_t seed) {
  std::vector<std::pair<std::string, std::string>> words = {
      {"one", "eins"},     {"two", "zwei"},  {"three", "drei"},
      {"four", "vier"},    {"five", "fünf"}, {"six", "sechs"},
      {"seven", "sieben"}, {"eight", "acht"}};
  Random random(seed);
  ParallelText text{std::vector<std::string>(count),
                    std::vector<std::string>(count)};
  for (int i = 0; i < count; ++i) {
    random.Shuffle(words);
    for (size_t left = 4 + random.Below(3); left > 0; --left) {
      text.sources[i] += words[left].first + " ";
      text.targets[i] += words[left].second + " ";
    }
  }
  return text;
}

class TrainerTest : public ::testing::Test {
 protected:
  static void SetUpTestSuite() { ConfigureTorch(1); }

  absl::StatusOr<TrainingResult> Run(const std::string& name) {
    options_.output = folder_ / name;
    return Train(recipe_, data_, options_);
  }

  std::string Bytes(const std::string& name,
                    const char* file = kTrainingStateFile) {
    return Must(ReadFile(JoinPath(folder_ / name, file)));
  }

  TempFolder folder_;
  TrainingData data_{.training = Digits(2000, 1), .validation = Digits(30, 2)};
  RunOptions options_;
  Recipe recipe_{
      .model = {.width = 32,
                .feed_forward_width = 64,
                .encoder_layers = 1,
                .decoder_layers = 1},
      .vocabulary = {.size = 80},
      .schedule = {.max_steps = 20, .learning_rate = 1e-2, .warmup_steps = 30},
      .batch_tokens = 200};
};

TEST_F(TrainerTest, EachSystemOfTable1LearnsAToyTask) {
  const std::tuple<DropMethod, double, double> kSystems[] = {
      {DropMethod::kNone, 0, 0},    {DropMethod::kZeroOut, 0, 0},
      {DropMethod::kDropTag, 0, 0}, {DropMethod::kUnkTag, 0, 0},
      {DropMethod::kUnkTag, 1, 0},  {DropMethod::kUnkTag, 0, 1},
      {DropMethod::kUnkTag, 1, 1}};
  recipe_.schedule.max_steps = 500;
  recipe_.learner.dropout = 0;
  std::set<std::string> hashes;
  for (const auto& [method, rtd, dtp] : kSystems) {
    const std::string name =
        absl::StrCat(kDropMethodNames.Name(method), rtd, dtp);
    recipe_.drop.method = method;
    recipe_.learner.loss = {.rtd_weight = rtd, .dtp_weight = dtp};
    EXPECT_GT(Must(Run(name)).validation.bleu, 90) << name;
    hashes.insert(HashOf(Must(LoadCheckpoint(folder_ / name))));
  }
  EXPECT_EQ(hashes.size(), 7);
}

TEST_F(TrainerTest, PostNormWithSeparateVocabulariesLearnsItToo) {
  recipe_.model.norm = NormPlacement::kPost;
  recipe_.vocabulary = {.size = 60, .separate = true, .target_size = 70};
  recipe_.schedule.max_steps = 500;
  recipe_.learner.dropout = 0;
  EXPECT_GT(Must(Run("a")).validation.bleu, 90);
}

TEST_F(TrainerTest, AResumedRunEqualsAnUnbrokenOneBitForBit) {
  recipe_.batch_tokens = 2000;  // So that epochs end on the way.
  Must(Run("whole"));
  int steps = 0;
  options_.stop_requested = [&] { return ++steps == 7; };
  EXPECT_ERROR(Run("broken"), "stopped after step 7");
  Must(Run("broken"));
  EXPECT_EQ(steps, 19);
  EXPECT_TRUE(Bytes("whole") == Bytes("broken"));
  EXPECT_TRUE(Bytes("whole", kWeightsFile) == Bytes("broken", kWeightsFile));
}

TEST_F(TrainerTest, AnotherRunIsRefusedAndNothingIsOverwritten) {
  Must(Run("a"));
  const std::string before = Bytes("a", kWeightsFile);
  recipe_.model.width = 16;
  data_.training.targets[5] = "neun";
  EXPECT_ERROR(Run("a"),
               "the training data differ; --width was 32 and is now 16");
  std::filesystem::remove(JoinPath(folder_ / "a", kTrainingStateFile));
  EXPECT_ERROR(Run("a"), "but no training-state.safetensors");
  EXPECT_TRUE(Bytes("a", kWeightsFile) == before);
}

TEST(ScheduleTest, WarmsUpAndDecays) {
  Schedule schedule{.learning_rate = 1, .warmup_steps = 4};
  EXPECT_DOUBLE_EQ(schedule.RateAt(1, 14), 0.25);
  EXPECT_DOUBLE_EQ(schedule.RateAt(5, 14), 1);
  EXPECT_DOUBLE_EQ(schedule.RateAt(14, 14), 0.1);
  schedule.decay = Decay::kInverseSqrt;
  EXPECT_DOUBLE_EQ(schedule.RateAt(16, 99), 0.5);
}

}  // namespace
}  // namespace tokendrop
