// What a model is shown of a text, and what comes out whatever it answers.

#include <cstdlib>
#include <functional>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "engine/text_batch.h"
#include "testing/support/awkward_text.h"
#include "testing/support/copy_model.h"
#include "text/markup.h"

namespace tokendrop {
namespace {

using Strings = std::vector<std::string>;
using Reply = std::function<std::string(const std::string& shown)>;

const Model& TheModel() {
  static const auto kModel = CopyModel();
  return *kModel;
}

struct Dialogue {
  Strings shown;    // To the first search of each sentence, the longest first.
  Strings demands;  // Of all later searches.
  Translation result;
};

Dialogue Ask(const std::string& text, const TextOptions& options,
             const Reply& answer = std::identity(),
             const Model& model = TheModel()) {
  const Tokenizer& tokenizer = *model.vocabularies.source;
  const auto shown_by = [&tokenizer](const SearchTask& task) {
    return tokenizer.Decode(
        absl::MakeSpan(task.source).first(task.source.size() - 1));
  };
  TextBatch batch = Must(TextBatch::Create(model, {text}, {.text = options}));
  Dialogue dialogue;
  for (size_t i = 0; i < batch.size(); ++i) {
    SearchTask task = batch.Task(i);
    dialogue.shown.push_back(shown_by(task));
    for (bool goes_on = true; goes_on;) {
      for (const std::vector<TokenId>& phrase : task.beam.phrases)
        dialogue.demands.push_back(tokenizer.Decode(phrase));
      Hypothesis found{task.beam.forced, -1, true,
                       std::vector<float>(task.beam.forced.size())};
      if (found.ids.empty())
        found.ids = tokenizer.Encode(answer(shown_by(task)));
      goes_on = task.follow_up({found}, task);
    }
  }
  dialogue.result = batch.Assemble().at(0);
  return dialogue;
}

Reply Always(const std::string& text) {
  return [text](const std::string&) { return text; };
}

size_t Count(std::string_view text, std::string_view part) {
  return std::vector<std::string_view>(absl::StrSplit(text, part)).size() - 1;
}

TEST(TextHandlingTest, TheModelSeesPlainSentencesAndTheRestComesBack) {
  struct Case {
    std::string text;
    Strings shown;
  };
  const Case kCases[] = {
      {"-", {}},
      {"2024", {}},
      {"😀", {}},
      {"https://example.com", {}},
      {"1. A dog runs.", {"A dog runs."}},
      {"A girl sings. 😀", {"A girl sings."}},
      {"A girl 😀 sings.", {"A girl sings."}},
      {"{name} is riding a bike.", {"X is riding a bike."}},
      {"A man gives %s to %d children.", {"A man gives X to 23 children."}},
      {"See www.example.com/a?b=1, or `ls`.", {"See X, or Z."}},
      {"A man visits Москва today.", {"A man visits X today."}},
      {"A DOG RUNS ON THE BEACH.", {"A dog runs on the beach."}},
      {"A dog runs on the beach", {"A dog runs on the beach."}},
      {"Red dog", {"Red dog"}},
      {"A ﬁsherman with a ｆｌａｇ.", {"A fisherman with a flag."}},
      {"i think i see a dog", {"I think I see a dog."}},
      {"A man has ₹500 and 5 × 10⁶.", {"A man has 23 and 47."}},
      {"A man reads می\u200cروم now.", {"A man reads X now."}},
  };
  for (const Case& c : kCases) {
    const Dialogue exchange = Ask(c.text, {});
    EXPECT_EQ(exchange.shown, c.shown) << c.text;
    EXPECT_EQ(exchange.result.text, c.text);
  }
}

TEST(TextHandlingTest, ChatSpellingsAndShoutsAreWrittenOut) {
  for (const auto& [text, shown] : {
           std::pair("Some ppl are gonna run.",
                     "Some people are going to run."),
           {"Idk (pls help).", "I don't know (please help)."},
           {"can u see ur dog?", "Can you see your dog?"},
           {"He dont see u.", "He don't see you."},
           {"He says A DOG RUNS ON THE BEACH, and sits.",
            "He says a dog runs on the beach, and sits."},
       }) {
    EXPECT_EQ(Ask(text, {}).shown, Strings{shown});
  }
}

TEST(TextHandlingTest, NamesAndSymbolsAreNoChatSpellingsOrShouts) {
  for (const std::string text : {
           "Press u to go back.",
           "A man meets Mr Tho.",
           "Open ppl.abc in the drive-thru.",
           "A man has the code ABCD EFGH JKLM.",
           "A man sees the RED DOG sign.",
           "A man sees the RED, BLUE, WHITE signs.",
           "A man sees the A1 B2 C3 signs.",
       }) {
    EXPECT_EQ(Ask(text, {}).shown, Strings{text});
  }
}

TEST(TextHandlingTest, RepairsSpareTheTermsOfAGlossary) {
  const TextOptions options{
      .glossary = {{"ppl", "Leute"}, {"RED DOG", "Rothund"}}};
  EXPECT_EQ(Ask("Some ppl see THE BIG RED DOG.", options).shown,
            Strings{"Some ppl see the big RED DOG."});
}

TEST(TextHandlingTest, SentencesAreFoundInCarelessText) {
  for (const auto& [text, sentences] : {
           std::pair("A dog runs on the beach. 3 men play soccer.", 2),
           {"A dog runs on the beach. two men play soccer.", 2},
           {"A dog runs on the beach.Two men play soccer.", 2},
           {"A man joins the U.S. Army today.", 1},
           {"A dog jumps 3.5 meters.", 1},
           {"He has dogs, e.g. this one.", 1},
           {"Open file.txt and read it.", 1},
           {"Go to https://example.com/a.B?c now.", 1},
           {"A man shouts \"Stop! Come back!\" at a dog.", 1},
       }) {
    EXPECT_EQ(Ask(text, {}).shown.size(), sentences) << text;
  }
}

TEST(TextHandlingTest, RawTextReachesTheModelAsItWasTyped) {
  const Tokenizer& tokenizer = *TheModel().vocabularies.source;
  Random random(5);
  for (int i = 0; i < 500; ++i) {
    const std::string text =
        absl::StrCat("a", AwkwardText(random, 5), i % 2 ? " {x} \ufffc" : "");
    std::vector<TokenId> expected = tokenizer.Encode(TrimBlank(text));
    expected.push_back(tokenizer.special().end);
    TextBatch batch = Must(
        TextBatch::Create(TheModel(), {text}, {.text = TextOptions::Raw()}));
    ASSERT_EQ(batch.size(), 1) << text;
    SearchTask task = batch.Task(0);
    ASSERT_EQ(task.source, expected) << text;
    ASSERT_FALSE(task.follow_up({{tokenizer.Encode("Ja 7")}}, task)) << text;
  }
}

TEST(TextHandlingTest, WhatWasTakenOutIsPutBack) {
  struct Case {
    std::string text;
    std::string answer;
    std::string result;
    TextOptions options;
  };
  const Case kCases[] = {
      {"{a} sees {b} now.", "Z wird von X gesehen.",
       "{b} wird von {a} gesehen."},
      {"He has 1,500 dogs.", "Er hat 1.500 Hunde.", "Er hat 1.500 Hunde."},
      {"He has AB-12 now.",
       "Er hat X.",
       "Er hat AB-12.",
       {.keep = {R"([A-Z]+-\d+)"}}},
      {"A man has a <b>Ball</b> now.",
       "Jetzt hat den Ball ein Mann.",
       "Jetzt hat den <b>Ball</b> ein Mann.",
       {.markup = Markup::kHtml}},
      {"<p>A dog runs.</p><script>a<b</script><p translate=no>A cat.</p>",
       "Tom & Ida.",
       "<p>Tom &amp; Ida.</p><script>a<b</script><p translate=no>A cat.</p>",
       {.markup = Markup::kHtml}},
  };
  for (const Case& c : kCases)
    EXPECT_EQ(Ask(c.text, c.options, Always(c.answer)).result.text, c.result);
}

TEST(TextHandlingTest, ANumberThatStaysLostGivesAWarning) {
  EXPECT_THAT(
      Ask("He wears the number 4817.", {}, Always("Er hat eine Nummer."))
          .result.warnings,
      ::testing::ElementsAre(Warning{Fault::kNumbers, "4817"}));
}

TEST(TextHandlingTest, ADoubtfulNumberIsSearchedForAndNeverReplaced) {
  struct Case {
    std::string text;
    std::string answer;
    Strings demands;
  };
  const Case kCases[] = {
      {"Take 1 tablet every forty-eight hours.",
       "Nehmen Sie alle 48 Stunden eine Tablette.",
       {}},
      {"Take 125 mg every forty-eight hours.",
       "Nehmen Sie es alle 48 Stunden.",
       {"125", "48"}},
      {"Take 1 tablet every forty-eight hours.",
       "Nehmen Sie alle 84 Stunden eine Tablette.",
       {"1"}},
      {"He wears the number 4817.", "Er hat die 401.", {"4817"}},
      {"Take 2 pills.", "Nimm 3 Pillen.", {"2"}},
      {"He ran 5 laps.", "Er lief 8 km.", {"5"}},
      {"Take 2 pills.", "Nimm zwei Pillen.", {}},
      {"Take 2 pills for ten days.", "Nimm 10 Tage lang 2 Pillen.", {}},
  };
  for (const Case& c : kCases) {
    SCOPED_TRACE(c.text);
    const auto [shown, demands, result] = Ask(c.text, {}, Always(c.answer));
    EXPECT_EQ(demands, c.demands);
    EXPECT_EQ(result.text, c.answer);
    EXPECT_EQ(result.warnings.empty(), c.demands.empty());
  }
}

TEST(TextHandlingTest, AWrongNumberThatASecondSearchKeepsGivesAWarning) {
  int searches = 0;
  const auto answer = [&searches](const std::string&) {
    return ++searches == 1 ? "Er hat 401." : "Er hat 401 und 4817.";
  };
  EXPECT_THAT(Ask("He wears the number 4817.", {}, answer).result.warnings,
              ::testing::ElementsAre(Warning{Fault::kNumbers, "401"}));
}

TEST(TextHandlingTest, NoCountStandsInWithANumberThatTheModelMayMean) {
  for (const std::string when :
       {"11 pm", "eleven", "gate 23b", "Twenty-three"}) {
    const Dialogue exchange = Ask(absl::StrCat("%d men come at ", when, "."),
                                  {}, Always("Um 23 Uhr kommen 47 Männer."));
    EXPECT_EQ(exchange.result.text, "Um 23 Uhr kommen %d Männer.") << when;
  }
}

TEST(TextHandlingTest, ASpanOrTermThatStaysWrongGivesAWarning) {
  struct Case {
    std::string text;
    std::string answer;
    Strings doubted;
    TextOptions options;
  };
  const Case kCases[] = {
      {"{a} sees {b} now.", "Z wird von X gesehen.", {}},
      {"%s has %d dogs.", "X hat 23 Hunde.", {}},
      {"%s has %d dogs.", "23 Hunde hat X.", {"%d"}},
      {"{a} runs home.", "Er rennt heim.", {"{a}"}},
      {"He has %d dogs.", "Er hat 23 Hunde mit 23.", {"%d"}},
      {"A dog runs.",
       "Ein Hund rennt.",
       {"Pudel"},
       {.glossary = {{"dog", "Pudel"}}}},
  };
  for (const Case& c : kCases) {
    Strings doubted;
    for (const Warning& warning :
         Ask(c.text, c.options, Always(c.answer)).result.warnings) {
      if (warning.kind == Fault::kSpans) doubted.push_back(warning.text);
    }
    EXPECT_EQ(doubted, c.doubted) << c.answer;
  }
}

Strings DigitRuns(std::string text) {
  std::ranges::replace_if(text, std::not_fn(absl::ascii_isdigit), ' ');
  return absl::StrSplit(text, ' ', absl::SkipEmpty());
}

// Has the model give `answer` for `text`, which it gets whole.
void ExpectTheNumbersOf(const std::string& answer, const std::string& text) {
  static const Model kRoomy = [] {
    Model model = TheModel();
    model.config.max_source_length = 1000;
    return model;
  }();
  const Tokenizer& tokenizer = *kRoomy.vocabularies.target;
  const Dialogue dialogue =
      Ask(text, {.split_sentences = false}, Always(answer), kRoomy);
  const std::vector<TokenId> ids = tokenizer.Encode(answer);
  const auto gave_up = [](const Warning& warning) {
    return warning.kind == Fault::kStructure;
  };
  if (dialogue.shown.size() != 1 ||
      std::ranges::any_of(dialogue.result.warnings, gave_up))
    return;
  // A bullet or a span is copied, so the output may have more.
  const Strings output = DigitRuns(dialogue.result.text);
  auto next = output.begin();
  for (const std::string& number : DigitRuns(tokenizer.Decode(ids))) {
    next = std::find(next, output.end(), number);
    ASSERT_NE(next++, output.end()) << number << "\n" << text << "\n" << answer;
  }
}

TEST(TextHandlingTest, NoNumberThatTheModelWritesIsChanged) {
  const Strings kWords = {"dog",   "one",   "forty-eight", "miles",    "1",
                          "2",     "48",    "100",         "4817",     "3.5",
                          "1,500", "10:30", "7 pm",        "5 million"};
  Random random(8);
  const auto sentence = [&] {
    std::string text = "He has";
    for (size_t left = 1 + random.Below(5); left > 0; --left)
      absl::StrAppend(&text, " ", kWords[random.Below(kWords.size())]);
    return text + " now.";
  };
  for (int i = 0; i < 2000 && !HasFailure(); ++i) {
    const std::string text = sentence();
    ExpectTheNumbersOf(sentence(), text);
  }
}

TEST(TextHandlingTest, NoNumberOfAHumanTranslationIsChanged) {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): nothing sets variables.
  const char* data = std::getenv("TOKENDROP_DATA");
  if (data == nullptr) GTEST_SKIP() << "TOKENDROP_DATA is not set";
  const auto read = [data](const std::string& name) -> Strings {
    return absl::StrSplit(Must(ReadFile(JoinPath(data, name))), '\n');
  };
  for (const auto& [source, target] : {
           std::pair("wmt-news-ende/test2014.en", "wmt-news-ende/test2014.de"),
           {"wmt-news-ende/val.en", "wmt-news-ende/val.de"},
           {"wmt16-enro/newstest2016.en", "wmt16-enro/newstest2016.ro"},
           {"rocs-mt/test.raw.en", "rocs-mt/test.fr"},
       }) {
    const Strings texts = read(source);
    const Strings answers = read(target);
    ASSERT_EQ(texts.size(), answers.size());
    for (size_t i = 0; i < texts.size(); ++i)
      ExpectTheNumbersOf(answers[i], texts[i]);
  }
}

// Answers with stand-ins, marks and words in any number and order.
Reply Babble(Random& random) {
  return [&random](const std::string& shown) {
    const Strings words =
        absl::StrSplit(shown + " X Z Q 23 47 . , & Hund X's", ' ');
    Strings answer(random.Below(12));
    for (std::string& word : answer) word = words[random.Below(words.size())];
    return absl::StrJoin(answer, " ");
  };
}

TEST(TextHandlingTest, EachSpanComesOutOnceWhateverTheModelWrites) {
  const Strings kSpans = {"{name}", "${x}",     "{{y}}",         "%1$s",
                          "%(n)d",  "{0}",      "@someone",      "#topic",
                          "`a b`",  "a@b.info", "https://c.d/e", "🐕",
                          "€",      "Москва",   "KEEP7"};
  Random random(6);
  for (int i = 0; i < 1000; ++i) {
    std::string text = AwkwardText(random, 6);
    Strings used;
    for (const std::string& span : kSpans) {
      if (random.Below(4) > 0) continue;
      absl::StrAppend(&text, " ", span, " ", AwkwardText(random, 6));
      used.push_back(span);
    }
    const std::string output =
        Ask(text, {.keep = {R"(KEEP\d)"}}, Babble(random)).result.text;
    for (const std::string& span : used)
      ASSERT_EQ(Count(output, span), 1) << text << "\n" << output;
  }
}

// Adds the tags that it uses to `tags`. No two are alike.
std::string RandomMarkup(Random& random, int depth, Strings& tags) {
  std::string text;
  for (size_t left = 1 + random.Below(3); left > 0; --left) {
    text += EscapeText(AwkwardText(random, 6));
    const std::string name = absl::StrCat("t", tags.size());
    if (depth == 0 || random.Below(4) == 0) continue;
    if (random.Below(3) == 0) {
      text += tags.emplace_back(absl::StrCat("<", name, " a='>'/>"));
      continue;
    }
    const std::string close = tags.emplace_back(absl::StrCat("</", name, ">"));
    text += tags.emplace_back(absl::StrCat("<", name, ">"));
    absl::StrAppend(&text, RandomMarkup(random, depth - 1, tags), close);
  }
  return text + EscapeText(AwkwardText(random, 3));
}

TEST(TextHandlingTest, TagsComeOutOnceAndWellNestedWhateverTheModelWrites) {
  Random random(7);
  for (int i = 0; i < 1000; ++i) {
    const Markup markup = i % 2 ? Markup::kXml : Markup::kHtml;
    Strings tags;
    const std::string text = RandomMarkup(random, 3, tags);
    const std::string output =
        Ask(text, {.markup = markup}, Babble(random)).result.text;
    SCOPED_TRACE(absl::StrCat(text, "\n", output));
    const auto found = FindTags(output, Markup::kXml);
    ASSERT_TRUE(found.ok()) << found.status();
    ASSERT_EQ(found->size(), tags.size());
    for (const std::string& tag : tags) ASSERT_EQ(Count(output, tag), 1);
  }
}

}  // namespace
}  // namespace tokendrop
