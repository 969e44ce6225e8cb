#include "train/run/trainer.h"

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <set>

#include "model/backends/aten/torch_runtime.h"
#include "model/checkpoint/checkpoint.h"
#include "model/checkpoint/model_hash.h"
#include "model/open.h"
#include "testing/support/temp_folder.h"
#include "train/run/training_state.h"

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
    EXPECT_GT(Must(Run(name)).last.bleu, 90) << name;
    hashes.insert(HashOf(Must(LoadCheckpoint(folder_ / name))));
  }
  EXPECT_EQ(hashes.size(), 7);
}

TEST_F(TrainerTest, PostNormWithSeparateVocabulariesLearnsItToo) {
  recipe_.model.norm = NormPlacement::kPost;
  recipe_.vocabulary = {.size = 60, .separate = true, .target_size = 70};
  recipe_.schedule.max_steps = 500;
  recipe_.learner.dropout = 0;
  EXPECT_GT(Must(Run("a")).last.bleu, 90);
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

TEST_F(TrainerTest, SoDoesOneOfAnAdapterWithTextNoise) {
  Must(Run("base"));
  recipe_.init = Must(LoadInitialModel(folder_ / "base"));
  recipe_.adapter.rank = 2;
  recipe_.noise.levels = {{NoiseKind{"social"}, 1}, {NoiseKind{"typo"}, 0.3}};
  Must(Run("whole"));
  int steps = 0;
  options_.stop_requested = [&] { return ++steps == 7; };
  EXPECT_ERROR(Run("broken"), "stopped after step 7");
  Must(Run("broken"));
  EXPECT_TRUE(Bytes("whole") == Bytes("broken"));
  EXPECT_TRUE(Bytes("whole", kAdapterWeightsFile) ==
              Bytes("broken", kAdapterWeightsFile));
}

TEST_F(TrainerTest, SoDoesOneWithEveryOtherMethod) {
  recipe_.learner = {.loss = {.consistency_weight = 1,
                              .drop_by = DropBy::kImportance,
                              .adversary = {.on = true}},
                     .average_decay = 0.9};
  recipe_.variety = {.split_rate = 0.1, .reversed_steps = 9};
  Must(Run("whole"));
  int steps = 0;
  options_.stop_requested = [&] { return ++steps == 7; };
  EXPECT_ERROR(Run("broken"), "stopped after step 7");
  Must(Run("broken"));
  EXPECT_TRUE(Bytes("whole") == Bytes("broken"));

  const LearnerState state =
      Must(LoadTrainingState(JoinPath(folder_ / "whole", kTrainingStateFile)))
          .learner;
  const HostTensors saved = Must(LoadCheckpoint(folder_ / "broken")).weights;
  EXPECT_TRUE(saved.at(kOutputBias) == state.averages.at(kOutputBias));
  EXPECT_FALSE(saved.at(kOutputBias) == state.weights.at(kOutputBias));

  recipe_.learner = {};
  const absl::Status refusal = Run("whole").status();
  for (const char* flag :
       {"consistency-weight", "drop-by", "adversarial", "ema"})
    EXPECT_ERROR(refusal, absl::StrCat("--", flag, " was"));
}

TEST_F(TrainerTest, ASettingThatAStateLacksCannotSlipInOrOut) {
  Must(Run("clean"));
  recipe_.noise.levels = {{NoiseKind{"typo"}, 0.3}};
  EXPECT_ERROR(Run("clean"), R"(--noise was "none" and is now "typo=0.3")");
  Must(Run("noisy"));
  EXPECT_FALSE(Bytes("clean", kWeightsFile) == Bytes("noisy", kWeightsFile));
  recipe_.noise = {};
  EXPECT_ERROR(Run("noisy"), R"(--noise was "typo=0.3" and is now "none")");
}

TEST_F(TrainerTest, ARunTakesStepsUntilItsTimeIsUp) {
  int steps = 0;
  options_.stop_requested = [&] { return ++steps < 0; };
  options_.time_left = [&] { return absl::Hours(steps < 24 ? 1 : 0); };
  EXPECT_EQ(Must(Run("a")).last.step, 25);
  EXPECT_EQ(Must(Run("a")).last.step, 25);
}

TEST_F(TrainerTest, FiftyKillsLeaveEveryCheckpointReadableAndChangeNothing) {
  data_ = {.training = Digits(200, 1), .validation = Digits(1, 2)};
  recipe_.schedule.max_steps = 1'000'000;
  recipe_.schedule.decay = Decay::kInverseSqrt;  // It ignores the run's length.
  options_.save_every = options_.log_every = 1;
  options_.keep_last = 2;
  const std::string run = folder_ / "killed";
  Random random(1);
  for (int kills = 0; kills < 50; ++kills) {
    int stepped[2];
    ASSERT_EQ(pipe(stepped), 0);
    const pid_t child = fork();
    ASSERT_GE(child, 0);
    if (child == 0) {
      ConfigureTorch(1);  // OpenMP forgets its thread count in a fork.
      // The first child gets as far as its second step, so there is a save.
      options_.stop_requested = [&, steps = kills]() mutable {
        return steps++ > 0 && write(stepped[1], "", 1) != 1;
      };
      _exit(Run("killed").ok() ? 0 : 1);
    }
    close(stepped[1]);
    char byte = 0;
    const bool running = read(stepped[0], &byte, 1) == 1;
    usleep(random.Below(40'000));
    kill(child, SIGKILL);
    waitpid(child, nullptr, 0);
    close(stepped[0]);
    ASSERT_TRUE(running);

    Must(LoadCheckpoint(run));
    Must(LoadCheckpoint(run + "/best"));
    for (const auto& kept :
         std::filesystem::directory_iterator(run + "/checkpoints")) {
      if (kept.path().filename() != ".partial")
        Must(LoadCheckpoint(kept.path()));
    }
  }
  recipe_.schedule.max_steps =
      Must(LoadTrainingState(JoinPath(run, kTrainingStateFile))).step + 13;
  Must(Run("killed"));
  Must(Run("whole"));
  EXPECT_TRUE(Bytes("whole") == Bytes("killed"));
  EXPECT_TRUE(Bytes("whole/best", kWeightsFile) ==
              Bytes("killed/best", kWeightsFile));
  EXPECT_EQ(std::ranges::count(Bytes("killed", "log.jsonl"), '\n'),
            recipe_.schedule.max_steps);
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

TEST_F(TrainerTest, ARunThatSavedNothingLearntGivesWayToAnother) {
  recipe_.schedule = {
      .max_steps = 99, .learning_rate = 1e12, .warmup_steps = 0};
  EXPECT_ERROR(Run("a"), "20 steps in a row");
  recipe_.schedule = {.max_steps = 2};
  recipe_.batch_tokens = 100;
  EXPECT_EQ(Must(Run("a")).last.step, 2);
}

TEST_F(TrainerTest, PatienceEndsARunAndOutlastsAStop) {
  // Weights that hardly move validate alike, so the first is the best.
  recipe_.schedule = {.max_steps = 99, .learning_rate = 1e-12, .patience = 3};
  options_.save_every = 2;
  int steps = 0;
  options_.stop_requested = [&] {
    ++steps;
    return steps == 4 || steps == 5;
  };
  EXPECT_ERROR(Run("a"), "stopped after step 4");
  EXPECT_ERROR(Run("a"), "stopped after step 5");
  for (int again = 0; again < 2; ++again) {
    const TrainingResult result = Must(Run("a"));
    EXPECT_EQ(result.best.step, 2);
    EXPECT_EQ(result.last.step, 8);
  }
  recipe_.schedule.patience = 4;
  EXPECT_EQ(Must(Run("a")).last.step, 10);
  data_.validation = Digits(30, 3);
  EXPECT_ERROR(Run("a"), "the validation text is not the one that chose");
  std::filesystem::remove_all(folder_ / "a/best");
  EXPECT_EQ(Must(Run("a")).best.step, 12);
}

TEST_F(TrainerTest, ALanguageStaysUntilAnotherIsNamed) {
  data_.source_language = data_.target_language = "en";
  Must(Run("a"));
  data_.source_language = "";
  data_.target_language = "de";
  Must(Run("a"));
  const CheckpointInfo info = Must(OpenCheckpoint(folder_ / "a")).info;
  EXPECT_EQ(info.source_language + info.target_language, "ende");
}

TEST(ValidationHistoryTest, EachMeasureHasItsOwnBest) {
  const std::vector<Validation> history = {
      {1, 9.0, 10.0}, {2, 7.0, 30.0}, {3, 6.0, 30.0}, {4, 5.0, 20.0}};
  EXPECT_EQ(SinceBest(history, Measure::kBleu), 1);
  EXPECT_EQ(SinceBest(history, Measure::kPerplexity), 0);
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
