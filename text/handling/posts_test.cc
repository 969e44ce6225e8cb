// Posts as people type them: without punctuation, in other languages, and with
// quotations. All texts are model-written.

#include "absl/strings/str_replace.h"
#include "base/unicode.h"
#include "testing/support/scripted_model.h"

namespace tokendrop {
namespace {

using Texts = std::vector<std::string>;

struct Outcome {
  Texts read;
  Texts barred;  // In the last search.
  std::string written;
  std::string kinds;
};

Outcome Post(const std::string& text, const Script& script,
             const TextRules& rules = ScriptRules()) {
  const Scripted result =
      RunScript(Must(ParseMessage(text, {})), rules, script);
  Outcome outcome{.written = WriteMessage(result.message)};
  for (const Query& query : result.queries) {
    outcome.read.push_back(query.source);
    outcome.barred = query.barred;
  }
  for (const Warning& warning : result.warnings) {
    absl::StrAppend(&outcome.kinds, outcome.kinds.empty() ? "" : " ",
                    kFaultNames.Name(warning.kind));
  }
  return outcome;
}

// Gives `answers` in turn, and then the last again.
Script Answering(Texts answers) {
  return
      [answers = std::move(answers), next = size_t{0}](const Query&) mutable {
        return answers[std::min(next++, answers.size() - 1)];
      };
}

constexpr const char* kRunOn =
    "i ordered a blue jacket from your shop last week for my little brother "
    "but i never got the email with the number of the parcel from you can you "
    "check the order for me once more please do not delete my password";

TEST(PostsTest, ARunOnPostIsReadClauseByClauseAndJoinedAgain) {
  EXPECT_EQ(Post(kRunOn, Copying, ScriptRules({}, "en")).read,
            (Texts{"I ordered a blue jacket from your shop last week for my "
                   "little brother.",
                   "But I never got the email with the number of the parcel "
                   "from you.",
                   "Can you check the order for me once more?",
                   "Please do not delete my password."}));
  TextRules rules = ScriptRules({}, "");
  rules.lexicon =
      Lexicon([](auto) { return 1.0; },
              [](std::string_view word) { return word == "aber" ? 1 : 1.5; });
  EXPECT_EQ(
      Post(kRunOn,
           Answering({"Ich habe letzte Woche eine Jacke für ihn bestellt.",
                      "Aber die E-Mail mit der Nummer kam nie.",
                      "Können Sie das noch einmal prüfen?",
                      "Löschen Sie mein Passwort nicht."}),
           rules)
          .written,
      "Ich habe letzte Woche eine Jacke für ihn bestellt, aber die E-Mail "
      "mit der Nummer kam nie. Können Sie das noch einmal prüfen? Löschen "
      "Sie mein Passwort nicht.");
}

TEST(PostsTest, OnlyWhatRunsOnIsCut) {
  const auto parts = [](const std::string& text, const TextOptions& options) {
    return Post(text, Copying, ScriptRules(options, "en")).read.size();
  };
  EXPECT_EQ(parts(Capitalize(kRunOn) + ".", {}), 1);
  EXPECT_EQ(parts(std::string(kRunOn).substr(0, 140), {}), 1);
  EXPECT_EQ(parts(absl::StrReplaceAll(kRunOn, {{" ", "\u00a0"}}), {}), 4);
  EXPECT_EQ(parts(kRunOn, {.repair = false}), 1);
  EXPECT_EQ(parts(kRunOn, {.split_sentences = false}), 1);
}

TEST(PostsTest, ATidySentenceStaysWholeWithoutItsStop) {
  const std::string rest =
      " cancel the plan before the end of the current billing period, you will "
      "keep access to all paid features until that period ends, but we will "
      "not refund the unused part, unless the law of your country requires it "
      "or our support team has agreed to it in writing";
  for (const std::string& text :
       Texts{"If you" + rest, "iPhone users who" + rest + ".",
             "Any customer who has bought a product from one of our stores in "
             "the last twelve months and who has not yet received the refund "
             "that was promised in the letter we sent in March may ask for a "
             "voucher of the same value"})
    EXPECT_EQ(Post(text, Copying, ScriptRules({}, "en")).read.size(), 1)
        << text;
  // A phone gives a run-on post its capital.
  EXPECT_EQ(
      Post(Capitalize(kRunOn), Copying, ScriptRules({}, "en")).read.size(), 4);
}

TEST(PostsTest, ALongListIsCutAtItsCommas) {
  const std::string text =
      absl::StrCat("We ship to ", absl::StrJoin(Texts(45, "Peru"), ", "), ".");
  const Outcome outcome = Post(text, Copying, ScriptRules({}, "en"));
  EXPECT_GT(outcome.read.size(), 1);
  EXPECT_EQ(outcome.written, text);
}

TEST(PostsTest, TheModelReadsOrdinaryCaseAndOnlyQuestionsAsSuch) {
  const std::pair<std::string, std::string> kCases[] = {
      {"oH sUrE, tHaT wIlL hElP.", "Oh sure, that will help."},
      {"Use iOS, macOS or iPadOS.", "Use iOS, macOS or iPadOS."},
      {"what is wrong with it", "What is wrong with it?"},
      {"what was broken is now fixed", "What was broken is now fixed."},
      {"should you need help just ask", "Should you need help just ask."},
  };
  for (const auto& [text, read] : kCases)
    EXPECT_EQ(Post(text, Copying, ScriptRules({}, "en")).read, Texts{read});
}

TEST(PostsTest, AnEmojiKeepsItsSpacesOfAnyKind) {
  for (const std::string gap :
       {"\u00a0🎉 ", " 🎉\u00a0", "\u202f🎉\u00a0", "\u00a0🎉"}) {
    EXPECT_EQ(Post("Ask Anna" + gap + "Berg now.",
                   Answering({"Frag Anna Berg jetzt."}))
                  .written,
              "Frag Anna" + gap + "Berg jetzt.");
  }
}

TEST(PostsTest, NoCutLosesAWordOrPartsACodeOrATerm) {
  const Texts words = absl::StrSplit(
      "i|and i|the|dog|runs|please|so|can you|home,|🎉|`a and i b`|%s|*so|it*|"
      "(|12|www.a.org|now and then",
      '|');
  const TextRules rules =
      ScriptRules({.glossary = {{"now and then", "now and then"}}}, "en");
  Random random(4);
  for (int i = 0; i < 200; ++i) {
    std::string text = "so";
    for (size_t left = 60 + random.Below(60); left > 0; --left)
      absl::StrAppend(&text, " ", words[random.Below(words.size())]);
    const Outcome outcome = Post(text, Copying, rules);
    ASSERT_EQ(outcome.written, text);
    ASSERT_GT(outcome.read.size(), 1);
    for (const std::string& clause : outcome.read) {
      ASSERT_THAT(
          clause,
          ::testing::Not(::testing::ContainsRegex("(now|now and)[.?]$|`")));
    }
  }
}

TEST(PostsTest, WhatLosesItsEndIsTranslatedInHalvesOrMarked) {
  const std::string text =
      "The dog runs along the beach with a ball, and please do not delete my "
      "password.";
  const std::string start = "Der Hund rennt mit dem Ball am Strand.";
  Outcome outcome = Post(
      text, Answering({start, start, "und löschen Sie mein Passwort nicht."}));
  EXPECT_EQ(outcome.written,
            "Der Hund rennt mit dem Ball am Strand, und löschen Sie mein "
            "Passwort nicht.");
  EXPECT_EQ(outcome.kinds, "");
  outcome = Post(text, Answering({start, start, "und."}));
  EXPECT_EQ(outcome.written, start);
  EXPECT_EQ(outcome.kinds, "dropped");
}

TEST(PostsTest, ACopyIsSearchedAgainAndMarkedIfItRemains) {
  const std::string typed = "cant see the order page";
  const std::string copy = "Can't see the order page.";
  const std::string german = "kann die Bestellseite nicht sehen.";
  Outcome outcome = Post(typed, Answering({copy, german}));
  EXPECT_EQ(outcome.read, (Texts{copy, "can't see the order page."}));
  EXPECT_EQ(outcome.written, Capitalize(german));
  EXPECT_EQ(outcome.kinds, "");

  outcome = Post(typed, Answering({copy, copy, german}));
  EXPECT_EQ(outcome.barred, (Texts{"see", "the", "order", "page"}));
  EXPECT_EQ(outcome.written, Capitalize(german));

  for (const std::string& second :
       {copy, std::string("The staff were very friendly."),
        std::string(
            "Das Personal war sehr freundlich und sehr zuvorkommend.")}) {
    outcome = Post(typed, Answering({copy, second}));
    EXPECT_EQ(outcome.written, typed);
    EXPECT_EQ(outcome.kinds, "copies");
  }
}

TEST(PostsTest, AGuessDoesNotReplaceACopy) {
  const std::string source = "Great job we did it.";
  const TextRules rules = ScriptRules();
  const Reading reading{.text = source};
  for (const float score : {-0.3F, -1.3F}) {
    Attempts attempts(reading, rules, {.translations = {{source}}});
    ASSERT_TRUE(attempts.Next());
    attempts.Take({.translations = {{"Sehr gutes Frühstück.", score}}});
    EXPECT_EQ(attempts.best().text == source, score < -1);
  }
  Attempts attempts(reading, rules, {.translations = {{source}}});
  ASSERT_TRUE(attempts.Next());
  attempts.Take({.translations = {{"Great, wir haben es.", -1.3F}}});
  EXPECT_NE(attempts.best().text, source);
}

TEST(PostsTest, ACommandOrANameIsNotSearchedAgain) {
  TextRules rules = ScriptRules();
  const auto rarity = [](std::string_view word) {
    return word == "john" || word == "smith" ? 3.0 : 1.0;
  };
  rules.lexicon = Lexicon(rarity, rarity);
  for (const char* text :
       {"git push origin main", "sudo make me a coffee", "john smith"})
    EXPECT_EQ(Post(text, Copying, rules).read.size(), 1) << text;
}

TEST(PostsTest, WhatIsLeftInEnglishIsMarkedButNamesAreNot) {
  struct Case {
    std::string text;
    std::string answer;
    std::string kinds;
  };
  const Case kCases[] = {
      {"Staff only", "Staff only", "copies"},
      {"It is funny that it is not working.",
       "It is funny that it does not work.", "copies"},
      {"We can meet in my room or wherever he can find a place.",
       "Wir können uns in meinem Zimmer treffen oder wherever he can find a "
       "place.",
       "copies"},
      {"My parcel has not come yet.", "The staff were very friendly.",
       "language"},
      {"Try our pollo alla cacciatora con funghi.",
       "Probiere unser pollo alla cacciatora con funghi.", ""},
      {"OK", "OK", ""},
      {"Visual Studio Code", "Visual Studio Code", ""},
      {"version", "version", ""},
      {"wave:dashboard", "wave:dashboard", ""},
      {"Windows update", "Windows Update", ""},
      {"I like The Lord of the Rings.", "Ich mag The Lord of the Rings.", ""},
  };
  for (const auto& [text, answer, kinds] : kCases) {
    const Outcome outcome = Post(text, Answering({answer}));
    EXPECT_EQ(outcome.written, answer);
    EXPECT_EQ(outcome.kinds, kinds) << text;
  }
  EXPECT_EQ(Post("Visual Studio Code", Copying).read.size(), 1);
}

TEST(PostsTest, ASentenceInAnotherLanguageIsCopiedAndMarked) {
  const std::string spanish = "No puedo iniciar sesión en mi cuenta.";
  const auto post = [](const std::string& text, const TextOptions& options) {
    return Post(text, Answering({"Ich kann mich nicht anmelden."}),
                ScriptRules(options));
  };
  Outcome outcome = post("Hola. " + spanish + " Gracias!", {});
  EXPECT_EQ(outcome.read, Texts());
  EXPECT_EQ(outcome.kinds, "language");
  outcome = post("I cannot log in at all. " + spanish, {});
  EXPECT_EQ(outcome.written, "Ich kann mich nicht anmelden. " + spanish);
  EXPECT_EQ(outcome.kinds, "language");
  outcome = post(spanish, {.protect = false});
  EXPECT_EQ(outcome.read, Texts{spanish});
  EXPECT_EQ(outcome.kinds, "language");
  EXPECT_EQ(Post("Ask José María de la Cruz at www.mi-cuenta.es",
                 Answering({"Frag José María de la Cruz auf X."}))
                .kinds,
            "");
}

TEST(PostsTest, QuotationsGetTheMarksOfTheTargetLanguage) {
  struct Case {
    std::string language;
    std::string answer;
    std::string written;
  };
  const Case kCases[] = {
      {"de", R"(Er sagte "Nein".)", "Er sagte „Nein“."},
      {"de", "Er sagte “Nein” und »Ja«.", "Er sagte „Nein“ und „Ja“."},
      {"de", R"(Er sagte:" Nein. ")", "Er sagte:„Nein.“"},
      {"de", R"("Nimm den 'neuen' mit" gibt's in 27".)",
       R"(„Nimm den ‚neuen‘ mit“ gibt's in 27".)"},
      {"de", "Es ist 'gut' für Rock 'n' Roll.",
       "Es ist „gut“ für Rock 'n' Roll."},
      {"de", R"(Ich gehe", sagte er.)", "Ich gehe“, sagte er."},
      {"de", R"(Ein ½" Rohr, 2"x4" bei 24"N.)",
       R"(Ein ½" Rohr, 2"x4" bei 24"N.)"},
      {"de", R"(Er sagte "der 27" Monitor" und "Nr. 5".)",
       R"(Er sagte „der 27" Monitor“ und „Nr. 5“.)"},
      {"de", "Die '90er und Klaus' Hund.", "Die '90er und Klaus' Hund."},
      {"fr", R"(Il dit "non" à l'"ami".)",
       "Il dit «\u00a0non\u00a0» à l'«\u00a0ami\u00a0»."},
      {"fr", "Il dit « non » et «oui».",
       "Il dit « non » et «\u00a0oui\u00a0»."},
      {"ro", R"(A spus "nu".)", "A spus „nu”."},
      {"ja", R"(彼は"いいえ"と言った。)", "彼は「いいえ」と言った。"},
      {"", R"(Er sagte "Nein".)", R"(Er sagte "Nein".)"},
      {"qaa", R"(Er sagte "Nein".)", R"(Er sagte "Nein".)"},
  };
  for (const auto& [language, answer, written] : kCases)
    EXPECT_EQ(Requote(answer, QuotationMarks::Of(language)), written);
}

TEST(PostsTest, OnlyProseGetsOtherQuotationMarks) {
  struct Case {
    std::string text;
    std::string answer;
    std::string written;
    TextOptions options;
  };
  const Case kCases[] = {
      {R"(Open "%s" with `a "b"`.)", R"(Öffne "X" mit Z.)",
       R"(Öffne „%s“ mit `a "b"`.)"},
      {R"(Type -m "hi" now.)", "Tippe X „hallo“.", R"(Tippe -m "hallo".)"},
      {R"(Use {"a": "b"} now.)", R"(Nimm {"a": "b"}.)", R"(Nimm {"a": "b"}.)"},
      {"A dog.",
       R"(Ein "Rex".)",
       R"(Ein "Rex".)",
       {.glossary = {{"dog", R"("Rex")"}}}},
      {R"(Say "no".)", R"(Sag "nein".)", R"(Sag "nein".)", {.repair = false}},
  };
  for (const auto& [text, answer, written, options] : kCases)
    EXPECT_EQ(Post(text, Answering({answer}), ScriptRules(options)).written,
              written);
  EXPECT_EQ(Post(R"(He said "no".)", Answering({"Er sagte nein."})).read,
            Texts{"He said “no”."});
}

TEST(PostsTest, MarksThatQuoteNoProseStayAsTyped) {
  for (const std::string text :
       {R"(Run echo "hello world" there.)", R"(Type grep -r "a" | wc now.)",
        R"(Set "debug": true there.)", R"(It gives "status": "ok" then.)",
        R"(A row is "a","b" there.)", "Use name LIKE 'bob' there.",
        R"(Add import "fmt" there.)", R"(Remove the " character.)",
        R"(Use double quotes (") there.)", R"(Replace “ and ” with " there.)",
        R"(Buy the {size}" screen.)", R"(Buy a ½" pipe.)", "Read more »",
        "« Back to the list", "« Older | Newer »",
        "Go to Settings » Account » Privacy."}) {
    // Unlike a copy, this answer is not replaced by the text as typed.
    const auto changing = [](const Query& query) {
      return "Ja " + query.source;
    };
    TextRules rules = ScriptRules();
    rules.can_steer = false;
    EXPECT_EQ(Post(text, changing, rules).written, "Ja " + text);
  }
  for (const char* text :
       {R"(Click "Save" > "Close".)", R"(See "Help": it says why.)",
        "Il dit « non ».", R"(He said " no " then.)", "git is slow today"})
    EXPECT_EQ(QuotingOf(text), Quoting::kProse) << text;
}

}  // namespace
}  // namespace tokendrop
