// Three models hold the handling of messages to its promises, on whole corpora
// and on generated messages: one that copies, one that answers as a person did,
// and one that scrambles.

#include <libxml/parser.h>
#include <re2/re2.h>
#include <unicode/messagepattern.h>

#include <cstdlib>
#include <filesystem>
#include <iostream>

#include "base/os/files.h"
#include "base/unicode.h"
#include "formats/po_table.h"
#include "testing/support/awkward_text.h"
#include "testing/support/scripted_model.h"
#include "text/handling/parts.h"
#include "text/handling/settle_codes.h"
#include "text/tokens.h"

namespace tokendrop {
namespace {

using enum Syntax;

struct Corpus {
  std::string name;
  std::string language;
  std::vector<Syntax> syntaxes;
  std::vector<std::string> sources;
  std::vector<std::string> references;

  // Its references add and move stars and spaces, so only its warnings count.
  bool is_typed = false;
};

void AddDjango(std::vector<Corpus>& corpora) {
  namespace fs = std::filesystem;
  std::error_code error;
  for (const auto& python :
       fs::directory_iterator(TOKENDROP_SOURCE_DIR "/.env/python/lib", error)) {
    for (const std::string language : {"de", "fr", "ro"}) {
      const fs::path path = python.path() / "site-packages/django/conf/locale" /
                            language / "LC_MESSAGES/django.po";
      if (python.is_symlink() || !fs::exists(path, error)) continue;
      Corpus& corpus = corpora.emplace_back(
          "Django", language, std::vector{kPrintfInOrder, kMaybeHtml, kLines});
      for (const PoMessage& entry :
           Must(ReadPoMessages(Must(ReadFile(path)), 1000))) {
        if (entry.IsHeader() || !entry.HasText()) continue;
        corpus.sources.push_back(entry.plural.empty() ? entry.singular
                                                      : entry.plural);
        corpus.references.push_back(entry.translations.back());
      }
    }
  }
}

const std::vector<Corpus>& Corpora() {
  static const std::vector<Corpus> kCorpora = [] {
    std::vector<Corpus> corpora;
    AddDjango(corpora);
    // NOLINTNEXTLINE(concurrency-mt-unsafe): nothing sets variables.
    const char* data = std::getenv("TOKENDROP_DATA");
    if (data == nullptr) return corpora;
    const auto read = [data](const std::string& name) {
      std::vector<std::string> lines =
          absl::StrSplit(Must(ReadFile(JoinPath(data, name))), '\n');
      lines.pop_back();
      return lines;
    };
    for (const std::string name :
         {"wmt-news-ende/test2014", "markup/eurlex", "markup/help"}) {
      corpora.push_back({name, "de", std::vector(name[0] == 'm' ? 1 : 0, kXml),
                         read(name + ".en"), read(name + ".de")});
    }
    for (const std::string language : {"de", "fr"}) {
      corpora.push_back({"rocs-mt/val",
                         language,
                         {},
                         read("rocs-mt/val.raw.en"),
                         read("rocs-mt/val." + language),
                         true});
    }
    return corpora;
  }();
  return kCorpora;
}

// What the pieces of generated messages may be, and the syntaxes that they
// have.
struct Family {
  std::vector<Syntax> syntaxes;
  std::vector<std::string> pieces;  // A "~" is filled with more of them.
};

const std::vector<Family>& Families() {
  static const std::vector<Family> kFamilies = {
      {{kPrintf, kMaybeHtml, kLines},
       {"%s", "%d", "%d.%d", "%%", "5%%", "\n", "<b>~</b>",
        "<a href=\"%s\">~</a>"}},
      {{kPrintfInOrder, kLines}, {"%s", "%d", "%%", "%s's", "*~*", "\t"}},
      {{kIcu},
       {"{name}", "{n, number}", "''", "'{'", "{g, select, a {~} other {~}}",
        "{n, plural, =0 {~} one {# ~} other {# ~}}"}},
      {{kXliff, kMaybeHtml, kFlowing},
       {"<g id=\"1\">~</g>", "<x id=\"2\"/>", "<bx id=\"3\"/>~<ex id=\"3\"/>",
        "<ph id=\"4\">{0}</ph>", "&amp;amp;", "&lt;b&gt;~&lt;/b&gt;", "\n",
        "<![CDATA[Buy <i>one</i> now]]>", "10<g id=\"5\">3</g>"}},
      {{kHtml},
       {"<b>~</b>", "<p>~", "<br>", "<img alt='a dog' title=Dog>", "&eacute;",
        "&nbsp;", "x<sup>2</sup>", "<code>a b</code>", "<a href=/a/>~</a>"}},
  };
  return kFamilies;
}

std::string Generated(const Family& family, Random& random, int depth = 2) {
  const std::vector<std::string> words = {
      "dog", "The", "runs", "sees", "home.", "12", "it's", "www.a.org", "🎉"};
  std::string text;
  for (size_t left = 1 + random.Below(5); left > 0; --left) {
    const auto& list =
        depth > 0 && random.Below(2) == 0 ? family.pieces : words;
    for (const char c : list[random.Below(list.size())])
      text +=
          c == '~' ? Generated(family, random, depth - 1) : std::string(1, c);
    if (left > 1) text += ' ';
  }
  return text;
}

std::string Through(const std::string& text,
                    const std::vector<Syntax>& syntaxes, const Script& script,
                    std::vector<Warning>* warnings = nullptr) {
  static const TextRules kRules = ScriptRules({.markup = Markup::kXml});
  Scripted result =
      RunScript(Must(ParseMessage(text, {syntaxes, "ro"})), kRules, script);
  if (warnings != nullptr) *warnings = result.warnings;
  return WriteMessage(result.message);
}

TEST(ThreeModelsTest, ACopyingModelGivesEveryMessageBack) {
  for (const Corpus& corpus : Corpora()) {
    for (const std::string& text : corpus.sources)
      ASSERT_EQ(Through(text, corpus.syntaxes, Copying), text);
  }
  Random random(1);
  for (int i = 0; i < 500; ++i) {
    for (const Family& family : Families()) {
      const std::string text = Generated(family, random);
      ASSERT_EQ(Through(text, family.syntaxes, Copying), text);
    }
    const std::string text = AwkwardText(random, 30);
    ASSERT_EQ(Through(text, {}, Copying), text);
    ASSERT_EQ(Through(text, {kHtml}, Copying), text);
  }
}

// A message that is one sentence, as a model would read it.
struct OneSentence {
  OneSentence(Message parsed, const TextRules& rules)
      : message(Must(OutlinedMessage::Create(std::move(parsed), {}, {}))),
        outline(&message->outlines()[0]) {
    Must(SettleCodes(*outline, rules, kMaxCodes));
    for (const std::string_view part : SplitParts(*outline, rules, {})) {
      const std::string_view found = CoreOf(part, *outline, rules);
      if (found.empty()) continue;
      is_one = core.empty() && SplitLabels(found, *outline).empty();
      core = found;
    }
    if (is_one) reading = ReadSentence(core, {}, *outline, rules);
  }

  // What is copied before and after it, but for codes.
  std::string Ends() const {
    const std::string_view all = outline->text();
    const size_t begin = OffsetOf(core, all);
    return absl::StrReplaceAll(absl::StrCat(all.substr(0, begin), "|",
                                            all.substr(begin + core.size())),
                               {{kCodeSign, ""}, {" ", ""}});
  }

  std::string Spelling(const Code& code) const {
    return outline->Spelling(code.begin, code.end);
  }

  std::unique_ptr<OutlinedMessage> message;
  Outline* outline;
  std::string_view core;
  bool is_one = false;
  std::optional<Reading> reading;
};

// The person's sentence with the stand-ins of the source. Null if it does not
// have each of the source's variables once, or differs in what is copied.
std::optional<std::string> AsAnswer(const OneSentence& human,
                                    const OneSentence& source) {
  if (!source.reading || !human.reading || source.Ends() != human.Ends())
    return std::nullopt;
  std::multimap<std::string, std::string_view> unused;
  for (const Reading::Anchor& anchor : source.reading->anchors) {
    if (anchor.code->IsVariable())
      unused.emplace(source.Spelling(*anchor.code), source.reading->Of(anchor));
  }
  std::string answer;
  size_t at = 0;
  for (const Reading::Anchor& anchor : human.reading->anchors) {
    if (!anchor.code->IsVariable()) continue;
    const std::string typed = human.Spelling(*anchor.code);
    const auto found = unused.lower_bound(typed);
    const bool is_known = found != unused.end() && found->first == typed;
    if (!is_known &&
        typed != human.outline->Between(anchor.code->begin, anchor.code->end))
      return std::nullopt;
    absl::StrAppend(&answer, human.reading->text.substr(at, anchor.begin - at),
                    is_known ? found->second : typed);
    if (is_known) unused.erase(found);
    at = anchor.end;
  }
  if (!unused.empty()) return std::nullopt;
  return answer + human.reading->text.substr(at);
}

// What a reader sees. Tags are placed by us, with the spaces next to them, and
// quotation marks become the language's own.
std::string Seen(const std::string& text, const Corpus& corpus, bool has_tags) {
  static const RE2 kTagsAndSpaces(R"(<[^<>]*>|[\s\pZ]|&nbsp;)");
  std::string seen = text;
  if (has_tags) RE2::GlobalReplace(&seen, kTagsAndSpaces, "");
  if (!corpus.syntaxes.empty())
    absl::StrReplaceAll({{"&quot;", "\""}, {"&apos;", "'"}, {"&gt;", ">"}},
                        &seen);
  static const RE2 kQuote(R"([\s\pZ]*["'„“”‚‘’«»][\s\pZ]*)");
  RE2::GlobalReplace(&seen, kQuote, "'");
  return seen;
}

bool DoubtsTheWords(const Warning& warning) {
  return warning.kind == Fault::kLanguage || warning.kind == Fault::kDropped ||
         warning.kind == Fault::kCopies;
}

TEST(ThreeModelsTest, AHumanTranslationIsNotChanged) {
  if (Corpora().empty()) GTEST_SKIP() << "TOKENDROP_DATA is not set";
  for (const Corpus& corpus : Corpora()) {
    TextOptions options{.split_sentences = false};
    const TextRules rules = ScriptRules(options, corpus.language);
    options.repair = false;
    const TextRules as_typed = ScriptRules(options);
    size_t answered = 0;
    size_t with_words = 0;
    size_t undone = 0;
    size_t doubted = 0;
    std::map<std::string, int> warned;
    for (size_t i = 0; i < corpus.sources.size(); ++i) {
      const std::string& reference = corpus.references[i];
      const Message parsed =
          Must(ParseMessage(corpus.sources[i], {corpus.syntaxes}));
      const OneSentence source(parsed, rules);
      const std::optional<std::string> answer = AsAnswer(
          {Must(ParseMessage(reference, {corpus.syntaxes})), as_typed}, source);
      with_words += source.core.empty() ? 0 : 1;
      if (!answer) continue;
      // The stop or the small letters of a repair are taken back on purpose.
      const Repairs& repairs = source.reading->repairs;
      if ((repairs.stop_added && answer->ends_with('.')) ||
          (repairs.in_capitals && Uppercase(*answer) != *answer)) {
        ++undone;
        continue;
      }
      const Scripted result = RunScript(parsed, rules, [&](const Query& query) {
        return query.source.size() < source.reading->text.size() &&
                       query.demands.empty()
                   ? query.source
                   : *answer;
      });
      const bool has_tags =
          absl::StrContains(corpus.sources[i] + reference, '<');
      if (!corpus.is_typed) {
        EXPECT_EQ(Seen(WriteMessage(result.message), corpus, has_tags),
                  Seen(reference, corpus, has_tags))
            << corpus.sources[i];
      }
      ++answered;
      doubted += std::ranges::any_of(result.warnings, DoubtsTheWords) ? 1 : 0;
      for (const Warning& warning : result.warnings)
        ++warned[kFaultNames.Name(warning.kind)];
    }
    std::cout << corpus.name << " " << corpus.language << ": " << answered
              << " of " << with_words << " answered, " << undone
              << " with a repair to undo; warnings: "
              << absl::StrJoin(warned, ", ", absl::PairFormatter(" ")) << "\n";
    EXPECT_GT(answered, with_words * 85 / 100);
    EXPECT_LE(warned["units"] + warned["dropped"], answered / 100);
    EXPECT_LE(doubted, answered / 100) << corpus.name;
  }
}

bool IsWellFormed(const std::string& content) {
  const std::string xml = "<r>" + content + "</r>";
  const std::unique_ptr<xmlDoc, decltype(&xmlFreeDoc)> document(
      xmlReadMemory(xml.data(), static_cast<int>(xml.size()), nullptr, "UTF-8",
                    XML_PARSE_NOERROR),
      xmlFreeDoc);
  return document != nullptr;
}

// As ICU reads them. Null if it refuses the message.
std::optional<std::set<std::string>> ArgumentsOf(const std::string& text) {
  UErrorCode error = U_ZERO_ERROR;
  const icu::MessagePattern pattern(icu::UnicodeString::fromUTF8(text), nullptr,
                                    error);
  if (U_FAILURE(error)) return std::nullopt;
  std::set<std::string> names;
  for (int i = 0; i < pattern.countParts(); ++i) {
    std::string name;
    if (pattern.getPartType(i) == UMSGPAT_PART_TYPE_ARG_NAME)
      names.insert(pattern.getSubstring(pattern.getPart(i)).toUTF8String(name));
  }
  return names;
}

// The type that each argument of a printf message must have, in their order.
std::string TypesOf(std::string_view text) {
  std::map<int, std::string> types;
  std::string place;
  std::string type;
  while (
      RE2::FindAndConsume(&text, R"(%(?:(\d+)\$)?((?s:.)?))", &place, &type)) {
    if (type != "%")
      types[place.empty() ? std::ssize(types) + 1 : std::stoi(place)] += type;
  }
  return absl::StrJoin(types, " ", absl::PairFormatter(""));
}

// Its tags, sorted, without the values of their attributes.
std::multiset<std::string> TagsOf(std::string_view text) {
  std::multiset<std::string> tags;
  for (std::string tag; RE2::FindAndConsume(&text, R"(<(/?\w+))", &tag);)
    tags.insert(tag);
  return tags;
}

void ExpectSameCodes(const std::string& source, const std::string& output,
                     Syntax syntax) {
  SCOPED_TRACE(source + "\n" + output);
  if (syntax == kIcu) {
    EXPECT_EQ(ArgumentsOf(output), ArgumentsOf(source));
  } else if (syntax == kXml || syntax == kXliff) {
    EXPECT_TRUE(IsWellFormed(output));
  } else if (syntax != kHtml) {
    EXPECT_EQ(TypesOf(output), TypesOf(source));
  }
  if (syntax == kXml || syntax == kHtml) {
    EXPECT_EQ(TagsOf(output), TagsOf(source));
  }
}

TEST(ThreeModelsTest, AnotherParserAcceptsAllThatAScramblingModelYields) {
  Random random(2);
  for (int i = 0; i < 500 && !HasFailure(); ++i) {
    for (const Family& family : Families()) {
      const std::string text = Generated(family, random);
      ExpectSameCodes(text, Through(text, family.syntaxes, Scrambling(random)),
                      family.syntaxes[0]);
    }
  }
  for (const Corpus& corpus : Corpora()) {
    if (corpus.syntaxes != std::vector{kXml}) continue;
    for (const std::string& text : corpus.sources)
      ExpectSameCodes(text, Through(text, {kXml}, Scrambling(random)), kXml);
  }
}

TEST(ThreeModelsTest, AVariableThatEveryAnswerDamagesGivesAWarning) {
  Random random(3);
  int damaged = 0;
  for (int i = 0; i < 2000; ++i) {
    const std::string text = "The dog of %s sees %d cats at www.a.org today.";
    bool any_is_whole = false;
    std::vector<Warning> warnings;
    const std::string output = Through(
        text, {kPrintf},
        [&](const Query& query) {
          const std::string answer = Scrambling(random)(query);
          const std::vector<std::string_view> tokens = SplitTokens(answer);
          any_is_whole |= std::ranges::all_of(
              std::array{"X", "23", "Z"},
              [&](auto word) { return std::ranges::count(tokens, word) == 1; });
          return answer;
        },
        &warnings);
    ExpectSameCodes(text, output, kPrintf);
    if (any_is_whole) continue;
    ++damaged;
    ASSERT_THAT(warnings, ::testing::Contains(::testing::Field(
                              &Warning::kind, Fault::kStructure)));
  }
  EXPECT_GT(damaged, 50);
}

}  // namespace
}  // namespace tokendrop
