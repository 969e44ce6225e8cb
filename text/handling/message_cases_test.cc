// For each syntax: what a model reads of a message, and what becomes of its
// answers.

#include "testing/support/scripted_model.h"
#include "text/message/plurals.h"
#include "text/noise/codes.h"
#include "text/noise/noise.h"

namespace tokendrop {
namespace {

using enum Syntax;
using Lines = std::vector<std::string>;

// Gives `answers` in turn, and then copies.
Script InTurn(Lines answers) {
  return [answers = std::move(answers),
          next = size_t{0}](const Query& query) mutable {
    return next < answers.size() ? answers[next++] : query.source;
  };
}

Scripted Try(const std::string& text, const ParseOptions& syntax,
             const Lines& answers = {}, TextOptions options = {},
             const std::string& target = "de") {
  options.markup = Markup::kXml;
  // From English into English, a copy is not searched again.
  TextRules rules = ScriptRules(options, answers.empty() ? "en" : target);
  return RunScript(Must(ParseMessage(text, syntax)), rules, InTurn(answers));
}

Lines Sources(const Scripted& result) {
  Lines sources;
  for (const Query& query : result.queries) sources.push_back(query.source);
  return sources;
}

std::string Kinds(const Scripted& result) {
  return absl::StrJoin(result.warnings, " ",
                       [](std::string* out, const Warning& w) {
                         *out += kFaultNames.Name(w.kind);
                       });
}

TEST(MessageCasesTest, TheModelReadsPlainSentences) {
  struct Case {
    std::vector<Syntax> syntaxes;
    std::string text;
    Lines read;
  };
  const Case kCases[] = {
      {{}, "Hi %user%, { $n } of %<a>s are %#@b@.", {"Hi X, 23 of Z are Q."}},
      {{}, "Pay {price:+.2f}, 50%% or 2%s now.", {"Pay X, 23 or Z now."}},
      {{}, "It is at %d.%d.%d.%d or log_%s.txt.", {"It is at 23 or X."}},
      {{}, "Take 10⁹ cells, H₂O and 5 m².", {"Take 23 cells, X and 5 Z."}},
      {{}, "Ask anna.müller@a.de or a.de/b-c.", {"Ask X or Z."}},
      {{}, R"(Open D:\My Files\a.csv or ~/a/b.)", {"Open X or Z."}},
      {{}, "Open C:\\a\u00a0now, please.", {"Open X\u00a0now, please."}},
      {{}, "-r, --all  Copy max_size too.", {"Copy X too."}},
      {{}, "Do *restart* it :ok: <0>now</0>.", {"Do restart it now."}},
      {{}, "Ask >>bob<< for 100%sure facts.", {"Ask X for 100%sure facts."}},
      {{}, "Name\tAge", {"Name", "Age"}},
      {{}, "The cant of it is steep.", {"The cant of it is steep."}},
      {{}, "Tho lives with Jony Ive.", {"Tho lives with Jony Ive."}},
      {{}, "Tho I cant go.", {"Though I can't go."}},
      {{}, "notes.abc was not found.", {"notes.abc was not found."}},
      {{kPrintf}, "Save %-5.2f%% on %1$s.", {"Save 23% on X."}},
      {{kBraces}, "Use {{a}} for {0:d} of {}.", {"Use X for 23 of Z."}},
      {{kLines},
       "The bag is\nvery heavy.\nGo\nnow",
       {"The bag is very heavy.", "Go", "now"}},
      {{kAccessKeys}, "Print Pre&view", {"Print Preview"}},
      {{kAccessKeys}, "R&D of {a_b}", {"R&D of X."}},
      {{kHtml}, "<p>No entry<br>Staff only", {"No entry", "Staff only"}},
      {{kHtml}, "<a href=/a/>books</a> <a>toys</a>", {"books", "toys"}},
      {{kHtml}, "<b>The dog</b> <i>runs.</i>", {"The dog runs."}},
      {{kHtml}, "<b>W</b>e <3 AT&T &copy 10<sup>3</sup>.", {"We AT&T © 23."}},
      {{kHtml}, "<ruby>Dog<rt>Cat</ruby>", {"Dog"}},
      {{kHtml}, "<img src=a alt='Red dog'><input value=No>", {"Red dog"}},
      {{kHtml}, "<meta name=Description content=Dogs>", {"Dogs"}},
      {{kHtml}, "<p class='a notranslate'>No<p>Yes", {"Yes"}},
      {{kHtml}, "<i translate=no>No <b translate=yes>Yes</b> no</i>", {"Yes"}},
      {{kHtml}, "<title>A dog</title><script>a<b</script>", {"A dog"}},
      {{kHtml},
       "Hi <?= $u->name ?>, go.<?php if ($a > 1) { ?>No",
       {"Hi X, go.", "No"}},
      {{kHtml}, "<% if (n > 1) { %>Dogs<% } %> <%= a > b %>", {"Dogs"}},
      {{kHtml}, "<title>Of <?php echo $a->b ?></title><?php a->b", {"Of X"}},
      {{kHtml}, R"(<img <?= $a->b ?> alt="Of <?= f("a") ?>">)", {"Of X"}},
      {{kHtml},
       "{% if a %}Open{% else %}Shut{% endif %}{# a note #}",
       {"Open", "Shut"}},
      {{}, "{{#if a}}On{{else}}Off{{/if}} at {{end}}", {"On", "Off", "at X"}},
      {{kHtml}, "<i class='material-icons'>home</i> Go back", {"Go back"}},
      {{kHtml}, "I like <a>#<span>dogs</span></a> too.", {"I like X too."}},
      {{kHtml}, "See <a><i>https://</i>a.de/<i>dog</i></a>.", {"See X."}},
      {{kHtml}, "See <a>@me <i>and dogs</i></a>.", {"See X and dogs."}},
      {{}, "Ask [X4X] about [X15X].", {"Ask X about Z."}},
      {{}, "Click [X6X]here[X13X] for v[X24X].", {"Click here for X."}},
      {{}, "Set LANG=en for *.tar.gz now.", {"Set X for Z now."}},
      {{}, "Go on? [y/N] ", {"Go on?"}},
      {{}, "EEE, d MMM yyyy h:mm a", {}},
      {{}, "dd/MM/yyyy", {}},
      {{}, "My shy self", {"My shy self."}},
      {{},
       R"(Error:\n\nIt is\nGone from my\new.)",
       {"Error:", "It is", "Gone from X."}},
      {{},
       "Call std::size for text/html, audio/video.",
       {"Call X for Z, audio/video."}},
      {{}, "Send $2 to $1, not $1.50.", {"Send X to Z, not $1.50."}},
      {{}, "Pay $2 or $10.", {"Pay $2 or $10."}},
      {{kXliff}, "<x id='1'/> met <x id='2'/>.<x id='3'/>", {"X met Z."}},
      {{kXliff, kFlowing}, "It\n  is <ph id='1'>{n}</ph>.", {"It is 23."}},
      {{kXliff},
       "See <sm id='a' translate='no'/>Red<em startRef='a'/>.",
       {"See X."}},
      {{kXliff, kMaybeHtml}, "<![CDATA[<p>Go &amp; see</p>]]>", {"Go & see"}},
      {{kIcu},
       "You have {n, plural, one {# dog} other {# dogs}}.",
       {"You have 1 dog.", "You have 23 dogs."}},
      {{kIcu},
       "Get {a, select, b {one} other {two}} or {c, select, other {all}}.",
       {"Get X or Z.", "one", "two", "all"}},
  };
  for (const Case& c : kCases)
    EXPECT_EQ(Sources(Try(c.text, {c.syntaxes})), c.read) << c.text;
}

TEST(MessageCasesTest, AnAnswerIsWrittenInTheSyntaxOfItsSource) {
  struct Case {
    std::vector<Syntax> syntaxes;
    std::string text;
    Lines answers;
    std::string written;
  };
  const Case kCases[] = {
      {{kPrintf},
       "%s has %*d dogs.",
       {"23 Hunde, 5 %, hat X."},
       "%3$*2$d Hunde, 5 %%, hat %1$s."},
      {{}, "%s has dogs.", {"X hat 5 % Hunde."}, "%s hat 5 % Hunde."},
      {{kBraces}, "{a} sees {b}.", {"Z {sieht} X."}, "{b} {{sieht}} {a}."},
      {{kIcu}, "It is {a}.", {"C'est l'X {#}."}, "C'est l''{a} '{'#'}'."},
      {{kIcu},
       "{n, plural, other {# dogs}}",
       {"23 # d'eau'"},
       "{n, plural, other {# '#' d'eau''}}"},
      {{kHtml},
       "<img alt=Dog>",
       {"5\" <Hund>"},
       "<img alt=\"5&quot; &lt;Hund&gt;\">"},
      {{kHtml}, "A caf&eacute;.", {"Ein Café."}, "Ein Caf&eacute;."},
      {{kHtml},
       "A <ruby>dog<rt>b</ruby> runs.",
       {"Ein Hund rennt.", "Hund"},
       "Ein <ruby>Hund<rt>b</ruby> rennt."},
      {{kHtml},
       "The men<sup>4</sup> sold it.",
       {"Es verkauften die Männer gern.", "Männer"},
       "Es verkauften die Männer<sup>4</sup> gern."},
      {{kXliff, kMaybeHtml},
       "Get &lt;b&gt;Max&lt;/b&gt; now.",
       {"Hol & nimm Max."},
       "Hol &amp;amp; nimm &lt;b&gt;Max&lt;/b&gt;."},
      {{kXliff},
       "<![CDATA[A dog.]]>",
       {"Ein <Hund]]>."},
       "<![CDATA[Ein <Hund]]]]><![CDATA[>.]]>"},
      {{kHtml},
       "See <a>the rules</a>, then go.",
       {"Siehe die Regeln, dann geh.", "die Regeln,"},
       "Siehe <a>die Regeln</a>, dann geh."},
      {{kHtml}, "On 21<sup>st</sup> May.", {"Am 21. Mai."}, "Am 21. Mai."},
      {{kHtml}, "On 21<sup>st</sup> May.", {}, "On 21<sup>st</sup> May."},
      {{kHtml},
       "See the <a>home page</a> now.",
       {"Voir la page d'accueil ici.", "page d"},
       "Voir la <a>page d'accueil</a> ici."},
      {{kHtml},
       "Click <b>save</b>, and go.",
       {"Cliquez sur sauver et allez.", "sauver et"},
       "Cliquez sur <b>sauver</b> et allez."},
      {{}, "Loading...", {"Chargement"}, "Chargement..."},
      {{kAccessKeys}, "Print Pre&view", {"Druckvorschau"}, "Druck&vorschau"},
      {{kAccessKeys}, "&Quit", {"Ende & aus"}, "&Ende && aus"},
      {{kLines},
       "The bag is\nvery heavy.",
       {"Die Tasche ist sehr schwer."},
       "Die Tasche\nist sehr schwer."},
  };
  for (const Case& c : kCases)
    EXPECT_EQ(
        WriteMessage(
            Try(c.text, {c.syntaxes}, c.answers, {}, /*target=*/"").message),
        c.written);
}

TEST(MessageCasesTest, APluralGetsTheFormsOfItsTargetLanguage) {
  const std::string text = "{n, plural, one {One dog} other {# dogs}}";
  EXPECT_EQ(WriteMessage(Try(text, {{kIcu}, "ro"},
                             {"Un câine", "14 câini", "23 de câini"})
                             .message),
            "{n, plural, one {Un câine} few {# câini} other {# de câini}}");
  EXPECT_EQ(Sources(Try(text, {{kIcu}, "ru"})),
            (Lines{"One dog", "21 dogs", "23 dogs", "47 dogs", "23 dogs"}));
  EXPECT_EQ(PluralFormsOf("ja").size(), 1);
  EXPECT_EQ(PluralFormsOf("fr")[0].other_example, 0);
}

TEST(MessageCasesTest, TheVariableThatCountsIsReadAsTheFormsNumber) {
  Message message = Must(ParseMessage("{{user}} has {{count}} dog.", {}));
  message.count = 1;
  const Scripted result =
      RunScript(message, ScriptRules(), InTurn({"X hat 1 Hund."}));
  EXPECT_EQ(Sources(result), Lines{"X has 1 dog."});
  EXPECT_EQ(WriteMessage(result.message), "{{user}} hat {{count}} Hund.");
}

TEST(MessageCasesTest, ALostVariableIsSearchedForAndThenFallsBack) {
  struct Case {
    Lines answers;
    std::string written;
    std::string warnings;
  };
  const Case kCases[] = {
      {{"23 Hunde hat X.", "X hat 23 Hunde."}, "%s hat %d Hunde.", ""},
      {{"Er hat 23 Hunde.", "Er hat 23 Hunde. Das ist X.", "hat", "Hunde."},
       "%s hat %d Hunde.",
       "spans structure"},
      {{"X X 23.", "X X 23.", "hat", " "},
       "%s has %d dogs.",
       "spans copies structure"},
  };
  for (const Case& c : kCases) {
    const Scripted result =
        Try("%s has %d dogs.", {{kPrintfInOrder}}, c.answers);
    EXPECT_EQ(result.queries[1].demands,
              (std::vector<Demand>{{"X", true, true}, {"23", true, true}}));
    EXPECT_EQ(WriteMessage(result.message), c.written);
    EXPECT_EQ(Kinds(result), c.warnings);
  }
}

TEST(MessageCasesTest, AChangedUnitIsSearchedForAndThenMarked) {
  Scripted result = Try("It is 8 feet high.", {},
                        {"Es ist 8 Meter hoch.", "Es ist 8 Fuß hoch."});
  EXPECT_EQ(Sources(result)[1], "It is 8 Fuß high.");
  EXPECT_EQ(Kinds(result), "");
  result = Try("It costs €5 or £4.", {},
               {"Es kostet €5 oder €4.", "Es kostet €5 oder 23."});
  EXPECT_EQ(WriteMessage(result.message), "Es kostet €5 oder £4.");
  result = Try("It costs €5 or £4.", {},
               {"Es kostet €5 oder €4.", "Es kostet €5 oder € 23.",
                "Es kostet €5 oder X."});
  EXPECT_EQ(WriteMessage(result.message), "Es kostet €5 oder £4.");
  EXPECT_EQ(Kinds(result), "");
  result = Try("It is 12 miles off.", {}, Lines(3, "Es ist 12 km weg."));
  EXPECT_THAT(result.warnings,
              ::testing::ElementsAre(Warning{Fault::kUnits, "12 miles"}));
  EXPECT_EQ(Kinds(Try("He has 5 pounds in 2 bags.", {},
                      {"Er hat 5 Pfund in 2 Taschen."})),
            "");
}

TEST(MessageCasesTest, NoSentenceIsMadeUpToHoldATerm) {
  const TextOptions options{.glossary = {{"dog", "Pudel"}}};
  const std::string made_up = "Ein Hund rennt. Das ist ein Pudel.";
  Scripted result = Try("A dog runs.", {},
                        {"Ein Hund rennt.", made_up, "Ein X rennt."}, options);
  EXPECT_EQ(Sources(result),
            (Lines{"A dog runs.", "A Pudel runs.", "A X runs."}));
  EXPECT_EQ(WriteMessage(result.message), "Ein Pudel rennt.");
  result = Try("A dog runs.", {}, {"Ein Hund rennt.", made_up, "Er rennt."},
               options);
  EXPECT_EQ(WriteMessage(result.message), "Ein Hund rennt.");
  EXPECT_THAT(result.warnings,
              ::testing::ElementsAre(Warning{Fault::kSpans, "Pudel"}));
}

TEST(MessageCasesTest, ATermMayStartACompound) {
  const TextOptions options{.glossary = {{"bonus", "Bonus"}}};
  EXPECT_EQ(Sources(Try("Get bonus points.", {}, {"Hol Bonuspunkte."}, options))
                .size(),
            1);
}

TEST(MessageCasesTest, NoAddedStopStaysNextToAPair) {
  const Message message = Must(ParseMessage("*sits down again*", {}));
  EXPECT_EQ(
      WriteMessage(
          RunScript(message, ScriptRules(), InTurn({"Setzt sich."})).message),
      "*Setzt sich*");
}

TEST(MessageCasesTest, AnEnglishEndingOnAVariableIsMarked) {
  EXPECT_THAT(
      Try("{n, selectordinal, other {You are #th.}}", {{kIcu}}, {"Du bist 47."})
          .warnings,
      ::testing::ElementsAre(Warning{Fault::kCopies, "#th"}));
  EXPECT_EQ(Kinds(Try("Set max_width.", {}, {"Setze X."})), "");
}

TEST(MessageCasesTest, EachSentenceIsCheckedAlone) {
  EXPECT_EQ(Kinds(Try("a.m.", {}, {"Herr Präsident!"})), "length");
  EXPECT_EQ(Kinds(Try("A dog runs on the beach. cant see it from here", {},
                      {"Ein Hund rennt am Strand."})),
            "copies");
  EXPECT_EQ(Kinds(Try("The dog runs along the beach with a ball, and please do "
                      "not delete my password.",
                      {}, {"Der Hund rennt mit dem Ball am Strand."})),
            "dropped");
}

TEST(MessageCasesTest, WhatIsMalformedOrTooMuchIsRefused) {
  EXPECT_ERROR(ParseMessage("{n, plural, one {a}}", {{kIcu}}),
               "lacks the branch 'other'");
  EXPECT_ERROR(ParseMessage("a {b c}", {{kIcu}}), "malformed ICU message at");
  EXPECT_ERROR(ParseMessage(std::string(1001, '{'), {{kIcu}}), "limit of 1000");
  EXPECT_ERROR(ParseMessage("<b>", {{kXml}}), "never closed");
  for (const Syntax syntax : {kXml, kHtml, kPrintf}) {
    EXPECT_ERROR(ParseMessage("<x/>%s<x/>%s<x/>%s",
                              {.syntaxes = {syntax}, .most_codes = 2}),
                 "limit of 2");
  }
}

TEST(MessageCasesTest, NoiseLeavesTheCodesOfAMarkupWhole) {
  for (const auto& [markup, text] : {
           std::pair(Markup::kHtml,
                     "Click <a href=\"/a b\">here</a> &amp; go."),
           {Markup::kXml, "The <g id='1'>red door</g><x/> is open."},
           {Markup::kIcu,
            "It has {n, plural, one {# dog} other {# dogs}} now."},
           {Markup::kPrintf, "You save %-3d%% on %s today."},
       }) {
    const auto codes = [markup](const std::string& line) {
      Lines found;
      for (const Span& span : FindCodes(line, markup))
        found.emplace_back(span.In(line));
      return found;
    };
    ASSERT_GE(codes(text).size(), 3);
    for (const std::string_view kind :
         {"unk", "delete", "swap-words", "typo", "upper", "social"}) {
      int changed = 0;
      for (uint64_t variant = 0; variant < 20; ++variant) {
        const NoisyText noisy =
            AddNoise(WordUnits(text), {kind}, 0.7, {.variant = variant},
                     {.markup = markup});
        ASSERT_EQ(codes(noisy.text), codes(text)) << noisy.text;
        changed += noisy.text != text ? 1 : 0;
      }
      EXPECT_GT(changed, 5) << kind << ": " << text;
    }
  }
}

}  // namespace
}  // namespace tokendrop
