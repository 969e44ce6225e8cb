// What a decoder asks of its card, and what happens when the card is full.

#include "model/backends/cuda/cuda_decoders.h"

#include "model/backends/compare_decoders.h"
#include "model/backends/cpu/cpu_decoders.h"
#include "model/gpu_model.h"
#include "model/search/search_batch.h"
#include "model/transformer/weight_reader.h"
#include "testing/support/test_device.h"
#include "testing/support/tiny_model.h"

namespace tokendrop {
namespace {

using ::testing::FieldsAre;

class CudaDecodersTest : public ::testing::Test {
 protected:
  CudaDecodersTest() {
    config_.target_vocabulary_size = config_.source_vocabulary_size = 301;
    weights_ = RandomTensors(TensorTable(config_), 5);
    weights_.at(kOutputBias).values[kTinySpecial.end] = -30;
  }

  DecoderFactory On(const gpu::StreamFactory& streams) const {
    return Must(PrepareCudaDecoders(config_, ReaderOf(weights_), streams));
  }

  static SearchTask Task(int length, int beam, int steps, float& score) {
    return {.source = std::vector<TokenId>(length, 4 + length),
            .beam = {.search = {.beam = beam, .max_length = steps}},
            .done = [&score](const auto& found) {
              score = Must(found).at(0).score;
            }};
  }

  // Of `count` sentences, searched together.
  static std::vector<float> Scores(const DecoderFactory& decoders, int count,
                                   int length, int beam) {
    std::vector<float> scores(count);
    SearchBatch batch(decoders, {kTinySpecial},
                      {.most = {1 << 20, 1 << 20, 1 << 20}});
    for (int i = 0; i < count; ++i)
      batch.Add(Task(length - i % 3, beam, 3, scores[i]));
    while (!batch.empty()) batch.Step();
    return scores;
  }

  std::vector<float> Expected(int count, int length, int beam) const {
    return Scores(
        Must(PrepareCpuDecoders(config_, ReaderOf(weights_), Precision::kFp32)),
        count, length, beam);
  }

  gpu::EmulatedCard card_;
  ModelConfig config_ = WithHeads(TinyConfig(NormPlacement::kPost, true), 1, 8);
  HostTensors weights_;
};

TEST_F(CudaDecodersTest, ASteadyStepIsOneCopyUpOneGraphAndOneCopyDown) {
  SearchBatch batch(On(card_.Streams(gpu::NumberType::kHalf)), {kTinySpecial});
  float score = 0;
  for (const int length : {3, 5, 9}) batch.Add(Task(length, 4, 12, score));
  for (int step = 0; step < 12; ++step) {
    card_.counts = {};
    batch.Step();
    if (step < 2) continue;
    // Copies up, copies down, launches, allocations and waits.
    EXPECT_THAT(card_.counts, FieldsAre(1, 1, 1, 0, 1)) << step;
  }
  EXPECT_TRUE(batch.empty());
}

// The cache starts with 4,096 slots, and these sources all but fill it.
TEST_F(CudaDecodersTest, TheCacheKeepsItsKeysWhenItGrows) {
  config_.encoder_layers = config_.decoder_layers = 1;
  EXPECT_THAT(
      Scores(On(TestStreams(card_, gpu::NumberType::kFloat)), 240, 16, 1),
      ::testing::Pointwise(::testing::FloatNear(1e-4F), Expected(240, 16, 1)));
}

TEST_F(CudaDecodersTest, AStepThatCannotBeRecordedRunsUnrecorded) {
  card_.spoils_recordings = true;
  EXPECT_THAT(
      Scores(On(card_.Streams(gpu::NumberType::kFloat)), 2, 5, 2),
      ::testing::Pointwise(::testing::FloatNear(1e-4F), Expected(2, 5, 2)));
}

TEST_F(CudaDecodersTest, AFullCardFailsNoSentence) {
  const DecoderFactory decoders = On(card_.Streams(gpu::NumberType::kFloat));
  size_t needed = 0;
  {
    const size_t before = card_.free_bytes;
    SearchBatch batch(decoders, {kTinySpecial});
    float score = 0;
    batch.Add(Task(3, 1, 1, score));
    batch.Step();
    needed = before - card_.free_bytes;
  }
  card_.free_bytes = needed;  // Enough for 256 rows.
  EXPECT_THAT(
      Scores(decoders, 20, 4, 16),
      ::testing::Pointwise(::testing::FloatNear(1e-4F), Expected(20, 4, 16)));
  card_.free_bytes = needed / 2;
  EXPECT_THAT([&] { Scores(decoders, 2, 4, 1); },
              ::testing::ThrowsMessage<std::runtime_error>(
                  ::testing::HasSubstr("RESOURCE_EXHAUSTED")));
}

TEST_F(CudaDecodersTest, TheTrialAtStartUpPassesEveryFamilyInEveryPrecision) {
  const ModelConfig marian = TinyConfig(NormPlacement::kPost, false);
  const ModelConfig ours = TinyConfig(NormPlacement::kPre, true);
  std::vector configs = {WithHeads(marian, 2, 32), WithHeads(ours, 4, 32),
                         AsT5(ours, true), AsT5(ours, false)};
  if (!TestDevice().is_cpu()) {  // These would take the emulated card minutes.
    for (size_t i = 0, count = configs.size(); i < count; ++i) {
      for (const int width : {512, 768, 1024, 2048}) {
        ModelConfig& wide = configs.emplace_back(ModelConfig(configs[i]));
        wide.width = width;
        wide.heads = 16;
        wide.head_width = width < 1024 ? 64 : 128;
      }
    }
  }
  for (const ModelConfig& config : configs) {
    for (const Precision precision :
         {Precision::kFp32, Precision::kFp16, Precision::kBf16}) {
      EXPECT_EQ(
          Outcome(TryCudaKernels(config, precision,
                                 TestStreams(card_, NumberTypeOf(precision)))),
          "OK")
          << config.width;
    }
  }
}

TEST_F(CudaDecodersTest, TheTrialAtStartUpNoticesAKernelThatIsALittleWrong) {
  const std::function<void(gpu::Launch&)> slips[] = {
      [](gpu::Launch& launch) {
        if (auto* job = std::get_if<gpu::Attend>(&launch)) job->scale *= 2;
      },
      [](gpu::Launch& launch) {
        if (auto* job = std::get_if<gpu::Embed>(&launch)) job->scale /= 2;
      },
      [](gpu::Launch& launch) {
        if (auto* job = std::get_if<gpu::AddAndNormalize>(&launch))
          job->post_norm = false;
      }};
  for (const auto& slip : slips) {
    card_.change_launch = slip;
    EXPECT_ERROR(TryCudaKernels(WithHeads(config_, 2, 32), Precision::kBf16,
                                card_.Streams(gpu::NumberType::kBFloat16)),
                 "log-probabilities differ by");
  }
}

// All its candidates tie, but for a wanted token, which is unlikely.
class TiedDecoder final : public StepDecoder {
 public:
  explicit TiedDecoder(TokenId first) : first_(first) {}

  absl::Status Encode(const Sequences&, absl::Span<const Slot>) override {
    return absl::OkStatus();
  }
  absl::Status Step(const StepInput& input, int count,
                    std::vector<Candidate>& candidates) override {
    for (const TokenId wanted : input.wanted) {
      for (int i = 0; i < count; ++i) candidates.push_back({first_ + i, -3});
      if (wanted >= 0) candidates.back() = {wanted, -9};
    }
    return absl::OkStatus();
  }

 private:
  TokenId first_;
};

TEST(CompareDecodersTest, ATieThatFallsAnotherWayIsNoFault) {
  TiedDecoder trusted(5000);
  TiedDecoder tried(5001);
  EXPECT_EQ(Outcome(CompareDecoders({}, Precision::kFp32, trusted, tried)),
            "OK");
}

TEST(GpuPrecisionTest, AutoIsTheFinestFastOneThatTheModelFits) {
  EXPECT_EQ(BestGpuPrecision(true, true), Precision::kFp16);
  EXPECT_EQ(BestGpuPrecision(true, false), Precision::kFp16);
  EXPECT_EQ(BestGpuPrecision(false, true), Precision::kBf16);
  EXPECT_EQ(BestGpuPrecision(false, false), Precision::kFp32);
}

TEST_F(CudaDecodersTest, AShapeThatTheKernelsCannotTakeIsRefused) {
  EXPECT_ERROR(PrepareCudaDecoders(TinyConfig(NormPlacement::kPre, true), {},
                                   card_.Streams(gpu::NumberType::kHalf)),
               "this model has width 18, head width 6");
}

}  // namespace
}  // namespace tokendrop
