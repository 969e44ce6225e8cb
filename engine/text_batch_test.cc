#include "engine/text_batch.h"

#include "absl/strings/str_join.h"
#include "engine/engine.h"
#include "testing/support/awkward_text.h"
#include "testing/support/copy_model.h"

namespace tokendrop {
namespace {

// The small vocabularies cannot spell all of the texts.
TranslateOptions Unprotected(const Direction& direction = {}) {
  return {.direction = direction, .text = {.protect = false}};
}

// Ends the task of segment i, whose every search gives `found`.
void EndTask(TextBatch& batch, size_t i, const std::vector<Hypothesis>& found) {
  for (SearchTask task = batch.Task(i); task.follow_up(found, task);) {
  }
}

// Answers every segment with `piece`.
Translation AnswerAll(const std::string& text, const std::string& piece,
                      bool ended = true) {
  static const auto kModel = CopyModel();
  TextBatch batch = Must(TextBatch::Create(*kModel, {text}, Unprotected()));
  for (size_t i = 0; i < batch.size(); ++i) {
    EXPECT_LE(batch.Task(i).source.size(), kModel->config.max_source_length);
    EndTask(batch, i,
            {{kModel->vocabularies.target->Encode(piece), -1, ended}});
  }
  return batch.Assemble().at(0);
}

TEST(TextBatchTest, SentencesAreRejoinedWithTheirSpacing) {
  EXPECT_EQ(
      AnswerAll(" Gate 1 is open.  It is.\n\nDr. Pop has 3.5 keys.\n", "Ja.")
          .text,
      " Ja.  Ja.\n\nJa.\n");
  EXPECT_EQ(AnswerAll("门开了。灯灭了。船走了。", "Ja.").text, "Ja. Ja. Ja.");
  EXPECT_EQ(Must(TextBatch::Create(*CopyModel(), {"It is. It is."},
                                   {.text = {.split_sentences = false}}))
                .size(),
            1);
}

TEST(TextBatchTest, ALongTextIsCutBetweenWordsAndTranslatedWhole) {
  const std::string words = absl::StrJoin(
      std::vector<std::string>(1000, "unicyclists juggle dogs"), " ");
  const std::vector<Translation> result =
      Must(Engine::FromModel("copy", CopyModel())
               ->Translate({"A dog.", words, "A cat."}, {}, {}));
  EXPECT_EQ(result[1].text, words);
  EXPECT_TRUE(result[1].source_was_cut);
  EXPECT_EQ(result[2], (Translation{.text = "A cat.", .score = -0.5}));
  EXPECT_TRUE(AnswerAll(std::string(5000, 'q'), "Ja").source_was_cut);
}

TEST(TextBatchTest, ALongTextWithNoSpacesIsCutBetweenWordsToo) {
  const std::string text =
      absl::StrJoin(std::vector<std::string>(2000, "Fahrräder"), "/");
  const auto model = CopyModel();
  TextBatch batch = Must(TextBatch::Create(*model, {text}, Unprotected()));
  ASSERT_GT(batch.size(), 8);
  int whole_words = 0;
  for (size_t i = 0; i < batch.size(); ++i) {
    const std::string part =
        model->vocabularies.source->Decode(batch.Task(i).source);
    for (size_t at = 0; (at = part.find("Fahrräder", at)) != part.npos; ++at)
      ++whole_words;
  }
  EXPECT_EQ(whole_words, 2000);
}

TEST(TextBatchTest, TheLengthLimitIsEachSentencesOwnAndIsMarked) {
  const auto model = CopyModel();
  TextBatch batch =
      Must(TextBatch::Create(*model, {"A dog", "A dog on a red boat."}, {}));
  EXPECT_EQ(batch.Task(0).beam.search.max_length, 3 * 8 + 10);
  EXPECT_EQ(batch.Task(1).beam.search.max_length, 3 * 3 + 10);
  EXPECT_EQ(AnswerAll("ha ha", "ha", /*ended=*/false).finish_reason,
            FinishReason::kLengthLimit);
}

TEST(TextBatchTest, TheNBestOfAParagraphAreTheBestCombinations) {
  const auto model = CopyModel();
  const auto ids = [&](const char* text) {
    return model->vocabularies.target->Encode(text);
  };
  TextBatch batch = Must(TextBatch::Create(*model, {"A red dog runs.\nIt is."},
                                           {.search = {.n_best = 3}}));
  EndTask(batch, 0,
          {{ids("A"), -1, true}, {ids("B"), -4, true}, {ids("C"), -9, true}});
  EndTask(batch, 1,
          {{ids("a"), -2, true}, {ids("b"), -3, false}, {ids("c"), -6, true}});
  const Translation found = batch.Assemble().at(0);
  EXPECT_EQ(found.text, "A\na");
  EXPECT_EQ(found.score, -1.5);
  EXPECT_EQ(found.alternatives,
            (std::vector<Alternative>{{"A\nb", -2}, {"B\na", -3}}));
}

TEST(TextBatchTest, EverySegmentGetsTheLanguageTag) {
  Model model = *CopyModel();
  model.vocabularies.source = TaggedTokenizer();
  TextBatch batch = Must(TextBatch::Create(
      model, {">>ron<< A dog. A dog.", ">>ron<< "}, Unprotected()));
  ASSERT_EQ(batch.size(), 2);
  for (size_t i = 0; i < 2; ++i)
    EXPECT_THAT(batch.Task(i).source, ::testing::ElementsAre(5, 3, 2, 1, 7));
}

TEST(TextBatchTest, ACancelledCallIsNotTakenApartToItsEnd) {
  const std::string text =
      absl::StrJoin(std::vector<std::string>(1000, "A dog runs."), " ");
  int polls = 0;
  EXPECT_ERROR(TextBatch::Create(*CopyModel(), {text, text}, {},
                                 {.cancelled = [&] { return ++polls > 10; }}),
               "CANCELLED");
}

TEST(TextBatchTest, EverySegmentGetsThePrefixOfItsDirection) {
  Model model = *CopyModel();
  model.vocabularies.source = TaggedTokenizer();
  model.SetPrompts({{{"en", "de"}, "dog dog"}, {{"en", "ro"}, "A"}});
  TextBatch batch = Must(TextBatch::Create(model, {"A dog. A dog.", " "},
                                           Unprotected({"", "de"})));
  ASSERT_EQ(batch.size(), 2);
  EXPECT_THAT(batch.Task(1).source, ::testing::ElementsAre(2, 2, 3, 2, 1, 7));
  EXPECT_ERROR(TextBatch::Create(model, {"A"}, {}), "translates en-de, en-ro");
  EXPECT_ERROR(TextBatch::Create(*CopyModel(), {"A"}, {.direction = {"fr"}}),
               "does not translate fr-any; it has en-any");
}

TEST(TextBatchTest, AnyTextKeepsItsLineBreaks) {
  Random random(4);
  for (int i = 0; i < 500; ++i) {
    const std::string text = AwkwardText(random, 80);
    const std::string output = AnswerAll(text, "Ja").text;
    ASSERT_EQ(output.empty(), IsBlank(text)) << text;
    if (output.empty()) continue;
    ASSERT_EQ(std::ranges::count(output, '\n'), std::ranges::count(text, '\n'))
        << text;
  }
}

}  // namespace
}  // namespace tokendrop
