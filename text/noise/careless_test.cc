#include <set>

#include "absl/strings/str_split.h"
#include "testing/support/expect.h"
#include "text/noise/noise.h"
#include "text/spans.h"

namespace tokendrop {
namespace {

using ::testing::IsSupersetOf;
using Texts = std::set<std::string>;

constexpr NoiseKind kCareless[] = {
    {"upper"},   {"lower"}, {"title"},       {"no-punctuation"}, {"elongate"},
    {"spacing"}, {"emoji"}, {"misspelling"}, {"informal"},       {"social"}};

const WordLists& Lists() {
  static const WordLists kLists{
      Must(
          WordList::Create({{"teh", "the"}, {"hte", "The"}, {"nmae", "name"}})),
      Must(WordList::Create({{"doggo", "small dog"}}))};
  return kLists;
}

TEST(WordListTest, RefusesABlankSide) {
  EXPECT_ERROR(WordList::Create({Spelling{.wrong = " ", .right = "you"}}),
               "entry 1 of a word list");
}

std::string Noisy(std::string_view text, NoiseKind kind, double rate,
                  const NoiseKey& key) {
  return AddNoise(WordUnits(text), kind, rate, key, {.lists = &Lists()}).text;
}

Texts Variants(std::string_view text, NoiseKind kind, double rate = 1) {
  Texts outcomes;
  for (uint64_t variant = 0; variant < 300; ++variant)
    outcomes.insert(Noisy(text, kind, rate, {.variant = variant}));
  return outcomes;
}

TEST(CarelessNoiseTest, EachKindDoesWhatItSays) {
  struct Case {
    NoiseKind kind;
    double rate;
    std::string text;
    Texts outcomes;
  };
  const Case kCases[] = {
      {{"upper"}, 0.5, "Über a dog.", {"Über a dog.", "ÜBER A DOG."}},
      {{"lower"}, 0.5, "I met NASA.", {"I met NASA.", "i met nasa."}},
      {{"title"}, 1, "it's a BIG dog", {"It's A Big Dog"}},
      {{"no-punctuation"}, 0.5, "a, b.", {"a, b.", "a b.", "a, b", "a b"}},
      {{"no-punctuation"}, 1, "It’s (all) 3.5-ish!", {"Its all 3.5 ish"}},
      {{"elongate"}, 1, "so 7", {"sooo 7", "soooo 7", "sooooo 7"}},
      {{"elongate"}, 1, "!", {"!!!", "!!!!", "!!!!!"}},
      {{"spacing"}, 1, "ab c", {"abc", "a b c"}},
      {{"misspelling"}, 1, "The theme", {"Teh theme", "Hte theme"}},
      {{"informal"}, 1, "I don’t know, small dog", {"Idk, doggo"}},
  };
  for (const Case& c : kCases) {
    SCOPED_TRACE(c.text);
    EXPECT_EQ(Variants(c.text, c.kind, c.rate), c.outcomes);
  }
  EXPECT_THAT(Variants("dog", {"emoji"}), IsSupersetOf({"dog 😂", "dog :)"}));
  EXPECT_THAT(Variants("I don’t run.", {"social"}),
              IsSupersetOf({"I don’t run.", "I don't run.", "i dont run"}));
}

TEST(CarelessNoiseTest, TheKeyAloneDecides) {
  const std::string text =
      "Well, you know that the name of the small dog is Rex, don't you? "
      "The people are going to see the show, because the tickets are free.";
  for (const NoiseKind kind : kCareless) {
    SCOPED_TRACE(kind.name);
    std::array<Texts, 3> seen;
    for (uint64_t i = 0; i < 20; ++i) {
      seen[0].insert(Noisy(text, kind, 0.5, {.seed = i}));
      seen[1].insert(Noisy(text, kind, 0.5, {.sentence = i}));
      seen[2].insert(Noisy(text, kind, 0.5, {.variant = i}));
      EXPECT_TRUE(seen[0].contains(Noisy(text, kind, 0.5, {.seed = i})));
    }
    for (const Texts& texts : seen) EXPECT_GT(texts.size(), 1);
  }
}

TEST(CarelessNoiseTest, AHigherRateHitsTheSameLinesAndMore) {
  int hit = 0;
  for (uint64_t i = 0; i < 2000; ++i) {
    if (Noisy("a b", {"upper"}, 0.2, {.sentence = i}) == "a b") continue;
    ++hit;
    ASSERT_EQ(Noisy("a b", {"upper"}, 0.3, {.sentence = i}), "A B");
  }
  EXPECT_NEAR(hit / 2000.0, 0.2, 0.03);
}

TEST(CarelessNoiseTest, SpansAreSpared) {
  const std::vector<std::string> spans = absl::StrSplit(
      "{name}|%1$s|${the}|{{You}}|https://Example.com/the,You?a=1|you@the.org|"
      "@the_Name|#You|`the Name, you`|<b>|</b>|<a href=\"The.html\">|👍",
      '|');
  for (const std::string& span : spans) {
    const std::string text = absl::StrCat(span, " is the Name, you see (", span,
                                          ") and the ", span, ".");
    for (const NoiseKind kind : kCareless) {
      for (uint64_t variant = 0; variant < 20; ++variant) {
        const std::string noisy = Noisy(text, kind, 0.7, {.variant = variant});
        ASSERT_GE(std::ranges::count_if(FindSpans(noisy),
                                        [&](const Span& found) {
                                          return found.In(noisy) == span;
                                        }),
                  3)
            << noisy;
      }
    }
  }
  EXPECT_EQ(Variants("hi,@name", {"no-punctuation"}), Texts{"hi @name"});
  EXPECT_EQ(Variants("a <unk>", {"upper"}), Texts{"A <unk>"});
}

TEST(CarelessNoiseTest, NoKindHitsALeadingLanguageTag) {
  for (const std::string_view name : NoiseKind::Names()) {
    if (name == kGivenNoise.name) continue;
    for (const std::string start : {">>ron<< ", " >>ron<< "}) {
      for (const char* rest : {"The dog, you see.", "?"}) {
        for (const std::string& noisy : Variants(start + rest, {name}))
          ASSERT_TRUE(noisy.starts_with(start)) << noisy;
      }
    }
  }
}

TEST(CarelessNoiseTest, GivenNoiseIsTheTwinAndCountsTheWordsItLacks) {
  const TextUnits clean = WordUnits("You are late.");
  const NoisyText twin =
      AddNoise(clean, kGivenNoise, 1, {}, {.twin = "u r late"});
  EXPECT_EQ(twin.text, "u r late");
  EXPECT_EQ(twin.changed_units, 3);
  EXPECT_EQ(AddNoise(clean, kGivenNoise, 0, {}, {.twin = "u"}).text,
            clean.text);
}

}  // namespace
}  // namespace tokendrop
