#include "eval/robustness.h"

#include <set>

#include "base/json_fields.h"
#include "base/os/files.h"
#include "eval/counts_codec.h"
#include "eval/render/report_json.h"
#include "eval/report.h"
#include "eval/verdict/judge.h"
#include "testing/support/expect.h"

namespace tokendrop {
namespace {

// Copies its input or, if `brittle`, stops at the first unknown word.
class Echo final : public Translator {
 public:
  explicit Echo(bool brittle) : brittle_(brittle) {}

  absl::StatusOr<std::vector<Translation>> Translate(
      absl::Span<const std::string> sources,
      const TranslateOptions& /*options*/,
      const CallContext& /*call*/) override {
    std::vector<Translation> outputs;
    for (const std::string& source : sources) {
      seen.push_back(source);
      outputs.push_back({source.substr(
          0, brittle_ ? source.find(kUnknownWord) : source.size())});
    }
    return outputs;
  }

  std::vector<std::string> seen;

 private:
  bool brittle_;
};

// Sentences 20 apart differ in one word, so they share noisy variants.
Chunk TestSet() {
  Chunk examples;
  for (int i = 0; i < 40; ++i) {
    const std::string text =
        absl::StrCat("boat", i % 20, " left the harbour at hour", i);
    examples.push_back({i, text, {text + (i % 3 == 0 ? " sharp today" : "")}});
  }
  return examples;
}

const EvalOptions kOptions{.rates = {0, 0.1, 0.3}, .variants = 8};

SystemCounts Measure(bool brittle, const Chunk& examples = TestSet()) {
  Echo echo(brittle);
  return {.name = brittle ? "brittle" : "steady",
          .counts = Must(CountChunk({&echo}, examples, kOptions, true, {}))};
}

Report Compare(const std::vector<SystemCounts>& systems) {
  return MakeReport({SetupFor(TestSet(), kOptions, "1"), systems});
}

TEST(RobustnessTest, EachDistinctInputIsDecodedOnceInAnyChunking) {
  std::set<std::string> distinct;
  for (const SentenceCounts& sentence : Measure(false).counts.sentences) {
    for (const Exchange& text : sentence.texts) distinct.insert(text.input);
  }
  for (const size_t size : {1, 7, 40}) {
    Echo echo(false);
    Counts all;
    for (const Chunk& chunk :
         Must(PlanChunks(TestSet(), kOptions, WordUnits, {size}, {}))) {
      all.Add(Must(CountChunk({&echo}, chunk, kOptions, true, {})),
              kOptions.fragile_sentences);
    }
    EXPECT_THAT(echo.seen, ::testing::UnorderedElementsAreArray(distinct));
    EXPECT_EQ(ToJsonText(Compare({{.name = "steady", .counts = all}})),
              ToJsonText(Compare({Measure(false)})));
  }
}

TEST(RobustnessTest, ACellIsTheMeanOfItsVariantsCorpusScores) {
  const SystemCounts system = Measure(true);
  const Chunk examples = TestSet();
  double bleu = 0;
  double consistency = 0;
  for (int variant = 0; variant < 8; ++variant) {
    BleuCounts counts;
    BleuCounts forward;
    BleuCounts backward;
    for (const Example& example : examples) {
      const std::string& output =
          system.counts.sentences[example.index].texts[16 + variant].output;
      counts += BleuReferences(example.references, {}).Count(output);
      forward += BleuReferences({example.source}, {}).Count(output);
      backward += BleuReferences({output}, {}).Count(example.source);
    }
    bleu += Bleu(counts, {}) / 8;
    consistency += 2 / (1 / Bleu(forward, {}) + 1 / Bleu(backward, {})) / 8;
  }
  const std::vector<CellScores> results = Compare({system}).systems[0].results;
  EXPECT_NEAR(results[2].bleu.value(), bleu, 1e-9);
  EXPECT_NEAR(results[2].consistency, consistency, 1e-9);
  EXPECT_NEAR(results[2].robust.value(), bleu / results[0].bleu.value(), 1e-9);
  EXPECT_LT(results[2].bleu_interval.value().low, bleu);
  EXPECT_GT(results[2].bleu_interval.value().high, bleu);
  EXPECT_EQ(results[0].bleu_stddev, 0);
}

TEST(RobustnessTest, WithoutReferencesThereIsOnlyConsistency) {
  Chunk examples = TestSet();
  for (Example& example : examples) example.references.clear();
  const Report report = MakeReport(
      {SetupFor(examples, kOptions, "1"), {Measure(true, examples)}});
  const CellScores& scores = report.systems[0].results[1];
  EXPECT_FALSE(scores.bleu || scores.chrf || scores.robust ||
               scores.bleu_interval);
  EXPECT_EQ(scores.consistency,
            Compare({Measure(true)}).systems[0].results[1].consistency);
  EXPECT_EQ(report.systems[0].counts.fragile.size(), 5);
}

TEST(CountsCodecTest, ReadsBackAndNoticesDamage) {
  const Counts counts = Measure(true).counts;
  std::string bytes = EncodeCounts(counts);
  EXPECT_TRUE(Must(DecodeCounts(bytes, kOptions)) == counts);
  EXPECT_ERROR(DecodeCounts(bytes, {}), "other options");
  EXPECT_ERROR(DecodeCounts(bytes.substr(0, bytes.size() - 1), kOptions),
               "damaged");
  bytes[bytes.size() / 2] ^= 1;
  EXPECT_ERROR(DecodeCounts(bytes, kOptions), "damaged");
  bytes[0] = 3;
  EXPECT_ERROR(DecodeCounts(bytes, kOptions), "newer format version 3");
}

TEST(CountsCodecTest, VersionOneGivesTheSameScoresAndNoErrors) {
  const std::string text = Must(
      ReadFile(TOKENDROP_SOURCE_DIR "/testing/stored/54bbba5/report.json"));
  const Report old = MakeReport(Must(ParseReport(text)), /*intervals=*/false);
  const CellScores& scores = old.systems[0].results[1];
  EXPECT_DOUBLE_EQ(
      *scores.bleu,
      Must(ParseJson(text))["systems"][0]["results"][1]["bleu"].get<double>());
  EXPECT_FALSE(scores.errors);
  const Verdict verdict = Judge({.max_errors = 1}, old);
  EXPECT_EQ(verdict.result, GateResult::kCannotTell);
  EXPECT_THAT(verdict.gates[0].reason,
              ::testing::HasSubstr("measure it again"));
}

TEST(PlanChunksTest, SentencesThatShareInputsStillKeepToTheBytes) {
  const std::vector<Example> same(60, {.source = "A dog."});
  const int64_t each = VariantBytes(same[0], kOptions);
  EXPECT_EQ(Must(PlanChunks(same, kOptions, WordUnits, {1}, {})).size(), 1);
  EXPECT_EQ(
      Must(PlanChunks(same, kOptions, WordUnits, {1, 10 * each}, {})).size(),
      6);
}

TEST(CountChunkTest, OneSentencesVariantsCanBeCancelled) {
  int polls = 0;
  EXPECT_ERROR(CountChunk({}, {{.source = "A dog."}}, kOptions, false,
                          {.cancelled = [&polls] { return ++polls > 3; }}),
               "CANCELLED");
}

}  // namespace
}  // namespace tokendrop
