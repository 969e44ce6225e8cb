#include "engine/engine.h"

#include <atomic>
#include <string>
#include <vector>

#include "testing/support/copy_model.h"
#include "testing/support/temp_folder.h"
#include "testing/support/translator_contract.h"

namespace tokendrop {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr const char* kBaseline =
    TOKENDROP_SOURCE_DIR "/examples/models/baseline";

struct Notebook : Observer {
  void OnProgress(const Progress& progress) override { done = progress.done; }
  void OnNote(std::string_view message) override {
    lines.emplace_back(message);
  }
  void OnWarning(std::string_view message) override { OnNote(message); }

  int64_t done = 0;
  std::vector<std::string> lines;
};

EvalPlan SmallPlan() {
  return {.examples = {{.source = "A dog runs on the beach.",
                        .references = {"A dog runs on the beach."}},
                       {.source = "Two men are talking in a bar.",
                        .references = {"Two men are talking in a bar."}}},
          .options = {.rates = {0, 0.5}, .variants = 3}};
}

std::vector<std::string> NamesOf(const Engine& engine) {
  std::vector<std::string> names;
  for (const ModelInfo& model : engine.Models()) names.push_back(model.name);
  return names;
}

TEST(EngineTest, ASystemKeepsTheContractAfterItsEngineHasGone) {
  const System system = Must(
      Must(Must(Engine::Open({{kBundledModel}}, {.device = "cpu"}))->Find(""))
          .AsSystem({}, {}));
  CheckTranslatorContract(*system.translator);
}

TEST(EngineTest, OpenNamesWhatIsWrong) {
  struct Case {
    std::vector<ModelSpec> specs;
    EngineOptions options;
    std::string words;
  };
  const Case kCases[] = {
      {{}, {}, "no model is given"},
      {{{"nowhere"}}, {}, "nowhere is not a checkpoint"},
      {{{kBaseline}, {kBaseline}}, {}, "two models are named 'baseline'"},
      {{{kBaseline}}, {.threads = -1}, "`threads` must be between"},
      {{{kBaseline}}, {.direction = {"en", "fr"}}, "baseline: "},
  };
  for (const Case& c : kCases)
    EXPECT_ERROR(Engine::Open(c.specs, c.options), c.words);
}

TEST(EngineTest, AReloadMakesNoSecondCopyOfAnUnchangedModel) {
  const auto engine = Must(Engine::Open({{kBaseline, "a"}}, {}));
  const ModelHandle running = Must(engine->Find("a"));
  Must(engine->Reload());
  EXPECT_EQ(&Must(engine->Find("a")).hash(), &running.hash());
}

TEST(EngineTest, AReloadKeepsWhatItCannotReplace) {
  Notebook notebook;
  const auto engine = Must(Engine::Open({{kBaseline, "a"}, {kBaseline, "b"}},
                                        {.observer = &notebook}));
  const ModelHandle old = Must(engine->Find("a"));

  EXPECT_ERROR(engine->Reload({{kBaseline, "c"}, {kBaseline, "c"}}),
               "two models");
  EXPECT_THAT(NamesOf(*engine), ElementsAre("a", "b"));

  EXPECT_TRUE(
      absl::IsAborted(engine->Reload({{"nowhere", "a"}, {kBaseline, "c"}})));
  EXPECT_THAT(notebook.lines,
              ElementsAre(HasSubstr("keeping the old model a")));
  EXPECT_THAT(NamesOf(*engine), ElementsAre("a", "b", "c"));

  Must(engine->Reload({{kBundledModel, "a"}}));
  EXPECT_THAT(NamesOf(*engine), ElementsAre("a"));
  EXPECT_NE(Must(engine->Find("a")).hash(), old.hash());
  EXPECT_THAT(Must(old.Translate({"A dog runs."}, {}, {}))[0].text,
              HasSubstr("Hund"));
}

TEST(EngineTest, TranslatesADocumentAsItWasSaved) {
  const auto engine = Engine::FromModel("copy", CopyModel());
  const std::string page = "<p>A <b>dog</b> runs.</p>\n";
  std::string utf16 = "\xff\xfe";
  for (const char c : page) utf16 += {c, '\0'};
  EXPECT_EQ(Must(engine->TranslateDocument({.name = "a.html", .content = page}))
                .content,
            page);
  EXPECT_EQ(
      Must(engine->TranslateDocument({.content = utf16, .format = "html"}))
          .content,
      "\ufeff" + page);
  EXPECT_EQ(Must(engine->TranslateDocument({.name = "a.html",
                                            .content = "<p>\xa3</p>",
                                            .encoding = "latin1"}))
                .content,
            "<p>£</p>");
  EXPECT_ERROR(engine->TranslateDocument({.content = page}), "tells no format");
  EXPECT_ERROR(
      engine->TranslateDocument({.name = "a.html", .content = "<p>\xff"}),
      "a.html line 1 is not valid UTF-8");
  EXPECT_ERROR(engine->TranslateDocument(
                   {.name = "a.html", .content = page, .existing = page}),
               "is no catalogue");
}

TEST(EngineTest, TranslatesPlainTextAsADocument) {
  const auto engine = Engine::FromModel("copy", CopyModel());
  const std::string text = "A dog runs.\r\n\r\n  A man sleeps.";
  for (const Document& document :
       {Document{.name = "a.TXT", .content = text},
        Document{.content = text, .format = "text"}}) {
    const TranslatedDocument result = Must(engine->TranslateDocument(document));
    EXPECT_EQ(result.content, text);
    EXPECT_EQ(result.format, "text");
  }
  EXPECT_ERROR(engine->TranslateDocument({.name = "a.yml", .content = "a: b"}),
               "`input_format` text");
}

TEST(EngineTest, TellsOfADocumentsProgressAndOfConflictsIfItFails) {
  struct Listener final : Observer {
    void OnProgress(const Progress& now) override { done.push_back(now.done); }
    void OnWarning(std::string_view message) override { said += message; }
    std::vector<int64_t> done;
    std::string said;
  } listener;
  std::atomic<bool> fails = false;
  const auto engine = Engine::FromModel(
      "copy", CopyModel([&](const auto&) {
        return fails ? absl::InternalError("it broke") : absl::OkStatus();
      }));
  Document page{.format = "html"};
  for (int i = 0; i < 40; ++i) page.content += "<p>A dog.";
  Must(engine->TranslateDocument(page, {}, &listener));
  EXPECT_EQ(listener.done, (std::vector<int64_t>{0, 16, 32, 40}));

  const Document update{
      .name = "a.po",
      .content =
          "msgid \"A dog\"\nmsgstr \"Hund\"\n\nmsgid \"A cat\"\nmsgstr \"\"\n",
      .existing = "msgid \"A dog\"\nmsgstr \"Ein Hund\"\n"};
  const TranslateOptions german{.direction = {"en", "de"}};
  EXPECT_EQ(Must(engine->TranslateDocument(update, german, &listener))
                .warnings.at(0)
                .kind,
            "conflict");
  EXPECT_EQ(listener.said, "");
  fails = true;
  EXPECT_ERROR(engine->TranslateDocument(update, german, &listener),
               "it broke");
  EXPECT_THAT(listener.said, HasSubstr("the first being 'A dog'"));
}

TEST(EngineTest, UpdatesACatalogue) {
  const TranslatedDocument result =
      Must(Engine::FromModel("copy", CopyModel())
               ->TranslateDocument(
                   {.name = "new.pot",
                    .content = "msgid \"A dog\"\nmsgstr \"\"\n\nmsgid \"A "
                               "cat\"\nmsgstr \"\"\n",
                    .existing = "msgid \"A dog\"\nmsgstr \"Ein Hund\"\n"},
                   {.direction = {"en", "de"}}));
  EXPECT_THAT(result.content, HasSubstr("msgstr \"Ein Hund\""));
  EXPECT_THAT(result.content, HasSubstr("msgstr \"A cat\""));
  EXPECT_EQ(result.kept, 1);
  EXPECT_EQ(result.translated, 1);
}

TEST(EngineTest, EvaluatesAndResumes) {
  std::atomic<int> steps = 0;
  const auto engine = Engine::FromModel("copy", CopyModel([&](const auto&) {
                                          ++steps;
                                          return absl::OkStatus();
                                        }));
  const TempFolder folder;
  EvalPlan plan = SmallPlan();
  plan.state_folder = JoinPath(folder.path(), "state");
  Notebook notebook;
  const Report report = Must(engine->Evaluate(plan, &notebook));
  ASSERT_EQ(report.systems.size(), 1);
  EXPECT_NEAR(*report.systems[0].results[0].bleu, 100, 1e-9);
  EXPECT_LT(*report.systems[0].results[1].bleu, 90);
  EXPECT_EQ(notebook.done, 2);

  steps = 0;
  EXPECT_EQ(Must(engine->Evaluate(plan, &notebook)).systems[0].counts,
            report.systems[0].counts);
  EXPECT_EQ(steps, 0);
  EXPECT_THAT(notebook.lines,
              ElementsAre("copy: resuming with 2 of 2 sentences done"));
}

TEST(EngineTest, EvaluateChoosesTheTokenizerOfTheTargetsScript) {
  EvalPlan plan = SmallPlan();
  for (Example& example : plan.examples)
    example.references = {"狗在海滩上跑。"};
  const Report report =
      Must(Engine::FromModel("copy", CopyModel())->Evaluate(plan));
  EXPECT_THAT(report.setup.Signature(), HasSubstr("tok:zh"));
}

TEST(EngineTest, EvaluateRefusesABadPlanAndCanBeCancelled) {
  const auto engine = Engine::FromModel("copy", CopyModel());
  const std::pair<void (*)(EvalPlan&), std::string> kCases[] = {
      {[](EvalPlan& plan) { plan.examples.clear(); }, "no examples"},
      {[](EvalPlan& plan) { plan.examples[1].references = {}; },
       "0 references"},
      {[](EvalPlan& plan) { plan.examples[1].source = "\xff"; },
       "not valid UTF-8"},
      {[](EvalPlan& plan) { plan.options.variants = 0; }, "at least 1"},
      {[](EvalPlan& plan) { plan.options.noises = {NoiseKind{"typos"}}; },
       "unknown noise"},
      {[](EvalPlan& plan) { plan.shard = {0, 0}; }, "has no sentence"},
      {[](EvalPlan& plan) { plan.shard = {0, 3}; }, "more shards"},
      {[](EvalPlan& plan) { plan.systems = {System()}; }, "no translator"},
      {[](EvalPlan& plan) { plan.systems = {{.saved = Evaluation()}}; },
       "just one system"},
  };
  for (const auto& [damage, words] : kCases) {
    EvalPlan plan = SmallPlan();
    damage(plan);
    EXPECT_ERROR(engine->Evaluate(plan), words);
  }
  EXPECT_ERROR(engine->Evaluate(SmallPlan(), nullptr,
                                {.cancelled = [] { return true; }}),
               "CANCELLED");
}

}  // namespace
}  // namespace tokendrop
