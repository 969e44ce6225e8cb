// What a model is shown of a text, and what comes out whatever it answers.

#include <functional>

#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "core/text/markup.h"
#include "model/text_batch.h"
#include "testing/support/awkward_text.h"
#include "testing/support/copy_model.h"

namespace tokendrop {
namespace {

using Strings = std::vector<std::string>;
using Answer = std::function<std::string(const std::string& shown)>;

const Model& TheModel() {
  static const auto kModel = CopyModel();
  return *kModel;
}

struct Exchange {
  Strings shown;  // The longest first.
  Translation result;
};

Exchange Ask(const std::string& text, const TextOptions& options,
             const Answer& answer = std::identity()) {
  const Tokenizer& tokenizer = *TheModel().vocabularies.source;
  TextBatch batch =
      Must(TextBatch::Create(TheModel(), {text}, {.text = options}));
  Exchange exchange;
  for (size_t i = 0; i < batch.size(); ++i) {
    std::vector<TokenId> ids = batch.Task(i).source;
    ids.pop_back();
    const std::string& shown =
        exchange.shown.emplace_back(tokenizer.Decode(ids));
    batch.SetResult(i, {{tokenizer.Encode(answer(shown)), -1, true}});
  }
  exchange.result = batch.Assemble().at(0);
  return exchange;
}

Answer Always(const std::string& text) {
  return [text](const std::string&) { return text; };
}

size_t Count(std::string_view text, std::string_view part) {
  return std::vector<std::string_view>(absl::StrSplit(text, part)).size() - 1;
}

TEST(TextHandlingTest, TheModelSeesPlainSentencesAndTheRestComesBack) {
  struct Case {
    std::string text;
    Strings shown;
    std::string copied = text;  // If the model copies what it sees.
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
      {"A ﬁsherman with a ｆｌａｇ.",
       {"A fisherman with a flag."},
       "A fisherman with a flag."},
      {"i think i see a dog", {"I think I see a dog."}, "I think I see a dog."},
  };
  for (const Case& c : kCases) {
    const Exchange exchange = Ask(c.text, {});
    EXPECT_EQ(exchange.shown, c.shown) << c.text;
    EXPECT_EQ(exchange.result.text, c.copied);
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
           "Open ppl.txt in the drive-thru.",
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
    const TextBatch batch = Must(TextBatch::Create(
        TheModel(), {text},
        {.split_sentences = false, .text = TextOptions::Raw()}));
    ASSERT_EQ(batch.size(), 1) << text;
    ASSERT_EQ(batch.Task(0).source, expected) << text;
    ASSERT_FALSE(batch.Task(0).revise) << text;
  }
}

TEST(TextHandlingTest, WhatTheModelGetsWrongIsMended) {
  struct Case {
    std::string text;
    std::string answer;
    std::string result;
    TextOptions options;
  };
  const Case kCases[] = {
      {"{a} sees {b} now.", "Z wird von X gesehen.",
       "{b} wird von {a} gesehen."},
      {"%s sees %s now.", "Z X X Z.", "%s %s."},
      {"{a} runs home.", "rennt heim.", "{a} rennt heim."},
      {"He wears the number 4817.", "Er hat die 401.", "Er hat die 4817."},
      {"He has 1,500 dogs.", "Er hat 1.500 Hunde.", "Er hat 1.500 Hunde."},
      {"He has AB-12 now.",
       "Er hat X.",
       "Er hat AB-12.",
       {.keep = {R"([A-Z]+-\d+)"}}},
      {"A dog runs.",
       "Ein Hund rennt.",
       "Ein Pudel Hund rennt.",
       {.glossary = {{"dog", "Pudel"}}}},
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

// Answers with stand-ins, marks and words in any number and order.
Answer Babble(Random& random) {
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
