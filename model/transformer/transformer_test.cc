// Search and cached decoding against the teacher-forced pass, in every backend.

#include "model/transformer/transformer.h"

#include <map>

#include "model/backends/aten/aten_decoders.h"
#include "model/backends/aten/aten_kernels.h"
#include "model/backends/cpu/cpu_decoders.h"
#include "model/backends/cuda/cuda_decoders.h"
#include "model/search/search_batch.h"
#include "model/transformer/weight_reader.h"
#include "testing/support/test_device.h"
#include "testing/support/tiny_model.h"

namespace tokendrop {
namespace {

using Ids = std::vector<TokenId>;

enum class Backend : uint8_t { kCpu, kAten, kCuda };

struct Engine {
  Backend backend;
  Precision precision;
  float tolerance;     // Of one token's log-probability.
  int head_width = 0;  // By default, that of TinyConfig.
  bool is_t5 = false;
};

class DecodingTest
    : public ::testing::TestWithParam<std::tuple<NormPlacement, bool, Engine>> {
 protected:
  static ModelConfig Config() {
    const auto& [norm, joint, engine] = GetParam();
    const ModelConfig tiny = TinyConfig(norm, joint);
    if (engine.is_t5) return AsT5(tiny, /*tied=*/joint);
    return engine.head_width > 0 ? WithHeads(tiny, 2, engine.head_width) : tiny;
  }

  DecoderFactory Decoders() {
    const WeightReader read = ReaderOf(weights_);
    const Precision precision = engine_.precision;
    if (engine_.backend == Backend::kCpu)
      return Must(PrepareCpuDecoders(config_, read, precision));
    if (engine_.backend == Backend::kAten)
      return Must(PrepareAtenDecoders(config_, read, TestDevice(), precision));
    return Must(PrepareCudaDecoders(
        config_, read, TestStreams(card_, NumberTypeOf(precision))));
  }

  // Row t holds the log-probabilities of what follows `prefix`'s first t ids.
  HostTensor TeacherForced(const Ids& source, Ids prefix) const {
    Sequences sources;
    Sequences inputs;
    sources.Add(source);
    prefix.insert(prefix.begin(), kZeroVector);
    inputs.Add(prefix);
    AtenKernels kernels(config_, at::device(at::kCPU).dtype(at::kFloat));
    const at::Tensor decoded = model_.TeacherForce(
        kernels, sources, model_.Encode(kernels, sources), inputs);
    return ToHost(AtenKernels::Apply(model_.output(), decoded).log_softmax(1));
  }

  float Score(const Ids& source, const Hypothesis& hypothesis) const {
    const HostTensor table = TeacherForced(source, hypothesis.ids);
    float sum = 0;
    for (int t = 0; t < hypothesis.length(); ++t) {
      sum +=
          table
              .values[t * 7 +
                      (t < std::ssize(hypothesis.ids) ? hypothesis.ids[t] : 0)];
    }
    return sum / static_cast<float>(hypothesis.length());
  }

  // Each source joins the batch one step after the one before.
  std::vector<Hypothesis> Search(const std::vector<Ids>& sources, int beam,
                                 int max_length) {
    SearchBatch batch(Decoders(), {kTinySpecial});
    std::vector<Hypothesis> results(sources.size());
    for (size_t i = 0; i < sources.size(); ++i) {
      batch.Add({.source = sources[i],
                 .beam = {.search = {.beam = beam, .max_length = max_length}},
                 .done = [&, i](const auto& result) {
                   results[i] = Must(result).at(0);
                 }});
      batch.Step();
    }
    while (!batch.empty()) batch.Step();
    return results;
  }

  gpu::EmulatedCard card_;
  ModelConfig config_ = Config();
  HostTensors weights_ = RandomTensors(TensorTable(config_), 5);
  Engine engine_ = std::get<2>(GetParam());
  Transformer<AtenKernels> model_{config_,
                                  AtenWeights(ToDevice(weights_, at::kCPU))};
  std::vector<Ids> sources_ = {
      {4, 5, 0}, {6, 0}, {5, 1, 4, 6, 6, 5, 0}, {6, 6, 4, 0}};
};

TEST_P(DecodingTest, StepsEqualTheTeacherForcedPassAfterAnyReordering) {
  const std::unique_ptr<StepDecoder> decoder = Decoders()();
  Sequences source;
  source.Add(sources_[0]);
  Must(decoder->Encode(source, {9, 2, 5}));
  struct Path {
    Ids ids;
    std::vector<Slot> slots;
  };
  std::vector<Path> paths(3);
  Random random(7);
  for (Slot next = 10; next < 34;) {
    StepInput input;
    input.source.Add(3, {9, 2, 5});
    for (Path& path : paths) {
      path.slots.push_back(next);
      input.ids.push_back(path.ids.empty() ? kZeroVector : path.ids.back());
      input.positions.push_back(static_cast<int32_t>(path.ids.size()));
      input.slots.push_back(next++);
      input.history.Add(1, path.slots);
      input.banned.Add({});
    }
    std::vector<Candidate> candidates;
    Must(decoder->Step(input, 7, candidates));
    for (size_t i = 0; i < candidates.size(); ++i) {
      const Ids& ids = paths[i / 7].ids;
      ASSERT_NEAR(candidates[i].log_probability,
                  TeacherForced(sources_[0], ids)
                      .values[ids.size() * 7 + candidates[i].id],
                  engine_.tolerance);
    }
    const std::vector<Path> parents = paths;
    for (Path& path : paths) {
      path = parents[random.Below(3)];
      path.ids.push_back(static_cast<TokenId>(4 + random.Below(3)));
    }
  }
}

TEST_P(DecodingTest, RescoringGivesTheScoreOfTheSearch) {
  const std::vector<Hypothesis> found = Search(sources_, 3, 9);
  for (size_t i = 0; i < sources_.size(); ++i) {
    EXPECT_NEAR(found[i].score, Score(sources_[i], found[i]),
                engine_.tolerance);
    EXPECT_THAT(found[i].ids, ::testing::Each(::testing::Ge(4)));
  }
}

TEST_P(DecodingTest, AWideBeamEqualsExhaustiveSearch) {
  constexpr int kLimit = 4;
  const std::vector<Hypothesis> found = Search(sources_, 128, kLimit);
  for (size_t s = 0; s < sources_.size(); ++s) {
    std::map<float, Ids> by_score;
    for (std::vector<Ids> open = {{4}, {5}, {6}}; !open.empty();) {
      Hypothesis hypothesis{.ids = open.back(),
                            .ended = open.back().size() < kLimit};
      open.pop_back();
      by_score[Score(sources_[s], hypothesis)] = hypothesis.ids;
      for (TokenId id = 4; id < 7 && hypothesis.ended; ++id) {
        open.emplace_back(hypothesis.ids).push_back(id);
      }
    }
    if (engine_.precision == Precision::kFp32) {
      EXPECT_EQ(found[s].ids, by_score.rbegin()->second);
    }
    EXPECT_NEAR(found[s].score, by_score.rbegin()->first, engine_.tolerance);
  }
}

TEST_P(DecodingTest, CompanyDoesNotChangeTheResult) {
  const std::vector<Hypothesis> together = Search(sources_, 4, 9);
  for (size_t i = 0; i < sources_.size(); ++i) {
    const Hypothesis alone = Search({sources_[i]}, 4, 9)[0];
    const bool exact = engine_.backend == Backend::kCpu;
    if (exact) {
      EXPECT_EQ(alone.ids, together[i].ids);
    }
    EXPECT_NEAR(alone.score, together[i].score, exact ? 0 : engine_.tolerance);
  }
}

INSTANTIATE_TEST_SUITE_P(
    All, DecodingTest,
    ::testing::Combine(
        ::testing::Values(NormPlacement::kPre, NormPlacement::kPost),
        ::testing::Bool(),
        ::testing::Values(Engine{Backend::kCpu, Precision::kFp32, 1e-4F},
                          Engine{Backend::kCpu, Precision::kInt8, 0.2F},
                          Engine{Backend::kAten, Precision::kFp32, 1e-4F},
                          Engine{Backend::kAten, Precision::kFp16, 0.02F},
                          Engine{Backend::kAten, Precision::kBf16, 0.2F},
                          Engine{Backend::kAten, Precision::kFp32, 1e-4F, 64},
                          Engine{Backend::kAten, Precision::kFp16, 0.04F, 64},
                          Engine{Backend::kAten, Precision::kBf16, 0.3F, 64})));

INSTANTIATE_TEST_SUITE_P(
    T5, DecodingTest,
    ::testing::Combine(
        ::testing::Values(NormPlacement::kPre), ::testing::Bool(),
        ::testing::Values(
            Engine{Backend::kCpu, Precision::kFp32, 1e-4F, 0, true},
            Engine{Backend::kAten, Precision::kFp32, 1e-4F, 0, true},
            Engine{Backend::kCuda, Precision::kFp32, 1e-4F, 0, true})));

// Fewer, as the emulated card is slow.
INSTANTIATE_TEST_SUITE_P(
    Cuda, DecodingTest,
    ::testing::Values(
        std::tuple(NormPlacement::kPre, true,
                   Engine{Backend::kCuda, Precision::kFp32, 1e-4F, 64}),
        std::tuple(NormPlacement::kPost, false,
                   Engine{Backend::kCuda, Precision::kFp32, 1e-4F, 64}),
        std::tuple(NormPlacement::kPost, true,
                   Engine{Backend::kCuda, Precision::kFp16, 0.04F, 64}),
        std::tuple(NormPlacement::kPre, false,
                   Engine{Backend::kCuda, Precision::kBf16, 0.2F, 8})));

}  // namespace
}  // namespace tokendrop
