#include "formats/parallel_text.h"

#include "absl/strings/str_join.h"
#include "testing/support/temp_folder.h"

namespace tokendrop {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;
using Texts = std::vector<std::vector<std::string>>;

Texts TextsOf(const ParallelSides& read) {
  Texts texts;
  for (const Side& side : read.sides) texts.push_back(side.lines);
  return texts;
}

absl::StatusOr<ParallelSides> ReadData(std::string_view bytes,
                                       const ReadOptions& options = {}) {
  const TempFolder folder;
  return ReadParallel({.data = folder.Write("data", bytes)}, options);
}

absl::StatusOr<ParallelSides> ReadTwo(std::string_view source,
                                      std::string_view target) {
  const TempFolder folder;
  return ReadParallel(
      {folder.Write("a.en", source), {folder.Write("a.de", target)}}, {});
}

TEST(ParallelTextTest, EveryFormatReadsAsTheTwoPlainFiles) {
  const Texts expected = {{"Yes, \"now\".", "A & B"}, {"Ja; jetzt.", "C"}};
  const std::pair<const char*, const char*> kCases[] = {
      {"TSV", "Yes, \"now\".\tJa; jetzt.\nA & B\tC\n"},
      {"TSV with a third column",
       "Yes, \"now\".\tJa; jetzt.\tby me\nA & B\tC\tby us\n"},
      {"TSV with ids", "s1\tYes, \"now\".\tJa; jetzt.\ns2\tA & B\tC\n"},
      {"TSV from a spreadsheet",
       "\"Yes, \"\"now\"\".\"\tJa; jetzt.\nA & B\tC\n"},
      {"CSV", "\"Yes, \"\"now\"\".\",Ja; jetzt.\r\nA & B,C\r\n"},
      {"CSV with semicolons, a title, a header and empty rows",
       "My tests;\n;\nSOURCE;Target\n\"Yes, \"\"now\"\".\";\"Ja; "
       "jetzt.\"\n;\nA & B;C\n"},
      {"CSV with the columns named in another order",
       "id,Reference,Source text\n1,Ja; jetzt.,\"Yes, \"\"now\"\".\"\n2,C,\"A "
       "&\nB\"\n"},
      {"CSV with Excel's delimiter line",
       "sep=|\nen|de\nYes, \"now\".|Ja; jetzt.\nA & B|C\n"},
      {"JSON Lines", R"({"target": "Ja; jetzt.", "source": "Yes, \"now\"."}
                        {"source": "A & B", "target": "C", "id": 2})"},
      {"TMX", R"(<tmx><header srclang="EN"/><body>
          <tu><tuv xml:lang="de"><seg>Ja; <ph>{1}</ph>jetzt.</seg></tuv>
              <tuv xml:lang="en"><seg>Yes, <hi>"now"</hi>.</seg></tuv></tu>
          <tu><tuv xml:lang="en"><seg>Not translated</seg></tuv></tu>
          <tu><tuv lang="en"><seg>A &amp; B</seg></tuv><tuv lang="de"><seg>C</seg></tuv></tu>
          </body></tmx>)"},
      {"WMT XML", R"(<?xml version="1.0"?><dataset><doc id="d">
          <src lang="en"><p><seg id="1">Yes, "now".</seg><seg id="2">A &amp; B</seg></p></src>
          <ref lang="de"><p><seg id="2">C</seg><seg id="1">Ja; jetzt.</seg></p></ref>
          </doc></dataset>)"},
      {"XLIFF 1",
       R"(<xliff><file source-language="en" target-language="de"><body>
          <group><trans-unit><source>Yes, <g id="1">"now"</g>.</source>
            <target>Ja;<x ctype="lb"/>jetzt.</target>
            <alt-trans><target>No</target></alt-trans></trans-unit></group>
          <trans-unit translate="no"><source>D</source><target>D</target></trans-unit>
          <trans-unit><source>E</source><target state="new">E</target></trans-unit>
          </body></file><file source-language="en-GB" target-language="de-AT"><body>
          <trans-unit><source>A &amp; B</source><target>C</target></trans-unit>
          </body></file></xliff>)"},
      {"XLIFF 2", R"(<xliff version="2.0" srcLang="en" trgLang="de"><file><unit>
          <segment><source>Yes, <pc>"now"</pc>.</source><target>Ja; jetzt.</target></segment>
          <ignorable><source> </source></ignorable>
          <segment><source>A &amp; B<ph id="1"/></source><target>C</target></segment>
          </unit></file></xliff>)"},
      {"PO", R"(# A comment, with a comma.
msgid ""
msgstr "Language: de\nContent-Type: text/plain; charset=CHARSET\n"

msgctxt "menu"
msgid "Yes, "
"\"now\"."
msgstr "Ja;\njetzt."

#, fuzzy
msgid "D"
msgstr "Wrong"

msgid "Not translated"
msgstr ""

msgid "A & B"
msgstr "C"

#~ msgid "Old"
#~ msgstr "Alt"
)"},
  };
  for (const auto& [name, bytes] : kCases) {
    SCOPED_TRACE(name);
    EXPECT_EQ(TextsOf(Must(ReadData(bytes))), expected);
  }
  EXPECT_EQ(TextsOf(Must(ReadTwo(
                R"(<srcset><doc docid="x"><seg id="1"> Yes, "now". </seg></doc>
                   <doc docid="y"><seg id="1">A & B</seg></doc></srcset>)",
                R"(<refset><DOC docid="y"><seg id=1>C</seg></DOC>
                   <DOC docid="x"><seg id=1>Ja; jetzt.</seg></DOC></refset>)"))),
            expected);
}

TEST(ParallelTextTest, QuotesInPlainTsvAreText) {
  EXPECT_EQ(TextsOf(Must(ReadData("\"Go\ta\nnow.\"\tb\n\"Hi.\"\tc\n"))),
            (Texts{{"\"Go", "now.\"", "\"Hi.\""}, {"a", "b", "c"}}));
}

TEST(ParallelTextTest, WordsAreNotTakenForHeadersNorLabelsForText) {
  EXPECT_EQ(TextsOf(Must(ReadData("Go\tGeh\nIt\tEs\nSource\tQuelle\n"))),
            (Texts{{"Go", "It", "Source"}, {"Geh", "Es", "Quelle"}}));
  EXPECT_EQ(TextsOf(Must(ReadData("news\tA a\tB\nnews\tC c\tD\n"))),
            (Texts{{"A a", "C c"}, {"B", "D"}}));
  EXPECT_EQ(TextsOf(Must(ReadData(
                "Saved:,today\nGerman (Austria),Source: English\nb,a\n"))),
            (Texts{{"a"}, {"b"}}));
  EXPECT_EQ(TextsOf(Must(ReadData("id,en\n1,a\n"))), Texts{{"a"}});
}

TEST(ParallelTextTest, OnlyColumnsOfSentencesAreChosen) {
  const std::pair<const char*, const char*> kCases[] = {
      {"names in camel case",
       "rowNo,fromLang,toLang,sourceString,targetString\n"
       "1,en,de,A a.,B b.\n2,en,de,C c.,D d.\n"},
      {"language codes and no header",
       "1,en,de,A a.,B b.\n2,en,de,C c.,D d.\n"},
      {"language codes under unknown names",
       "row,from,into,left,right\n1,en,de,A a.,B b.\n2,en,de,C c.,D d.\n"},
      {"one value",
       "Say it in German\tA a.\tB b.\nSay it in German\tC c.\tD d.\n"},
      {"URLs", "https://a.example/ü\tA a.\tB b.\nwww.b.example\tC c.\tD d.\n"},
      {"keys", "menu.open\tA a.\tB b.\nmenu_close\tC c.\tD d.\n"},
      {"a source that is a web site",
       "source,en,de\nhttp://a.example,A a.,B b.\nhttp://b.example,C c.,D "
       "d.\n"},
      {"noisy and clean", "noisy\tclean\tde\naa\tA a.\tB b.\ncc\tC c.\tD d.\n"},
      {"noisy and clean, with their language",
       "noisy_en\tclean_en\ttarget\naa\tA a.\tB b.\ncc\tC c.\tD d.\n"},
      {"WMT25",
       R"({"src_lang": "en", "src_text": "A a.", "prompt": "Do it.", "refs": {"refA": {"ref": "B b.", "by": "Some one"}}}
          {"src_lang": "en", "src_text": "C c.", "prompt": "Do it.", "refs": {"refA": {"ref": "D d.", "by": "No one"}}})"},
  };
  for (const auto& [name, bytes] : kCases) {
    SCOPED_TRACE(name);
    EXPECT_EQ(TextsOf(Must(ReadData(bytes))),
              (Texts{{"A a.", "C c."}, {"B b.", "D d."}}));
  }
  EXPECT_EQ(
      TextsOf(Must(ReadData("source,comment\nA a.,Mine\nB b.,Not mine\n"))),
      (Texts{{"A a.", "B b."}}));
  EXPECT_EQ(TextsOf(Must(ReadData("A a.\tB b.\nA a.\tB b.\n"))),
            (Texts{{"A a.", "A a."}, {"B b.", "B b."}}));
}

TEST(ParallelTextTest, AThirdColumnOfTextIsNeverPassedOverQuietly) {
  const std::string rows = "A a.\tB b.\tC c.\nD d.\tE e.\tF f.\n";
  const std::string named = "draft\tfinal\tpost edit\n" + rows;
  EXPECT_ERROR(ReadData(named),
               "which of 'draft', 'final', 'post edit' is the source; choose "
               "with --source-lang or --source-column, and --target-column");
  EXPECT_EQ(TextsOf(Must(ReadData(named, {.columns = {"2", {"3"}}}))),
            (Texts{{"B b.", "E e."}, {"C c.", "F f."}}));
  EXPECT_EQ(
      TextsOf(Must(ReadData(named, {.columns = {"2"}, .source_only = true}))),
      (Texts{{"B b.", "E e."}}));
  EXPECT_THAT(Must(ReadData(rows)).notes[0],
              ::testing::AllOf(
                  HasSubstr(R"x(column 1 ("A a."), target column 2 ("B b."))x"),
                  HasSubstr("a guess")));
}

// Each unit is given by its languages, and a text is its language's tag.
std::string Tmx(const std::string& source, const Texts& units) {
  std::string text = "<tmx><header srclang='" + source + "'/><body>";
  for (const auto& unit : units) {
    text += "<tu srclang='" + unit.back() + "'>";
    for (const std::string& tag : unit) {
      absl::StrAppend(&text, "<tuv xml:lang='", tag, "'><seg>", tag,
                      "</seg></tuv>");
    }
    text += "</tu>";
  }
  return text + "</body></tmx>";
}

TEST(ParallelTextTest, RegionsOfALanguageAreOneSide) {
  const Texts units = {{"de-DE", "en-US"}, {"de-DE", "en-GB"}, {"de", "en-US"}};
  const Texts all = {{"en-US", "en-GB", "en-US"}, {"de-DE", "de-DE", "de"}};
  for (const char* header : {"en-US", "en", "*all*"}) {
    for (const char* wish : {"", "en", "en-US"}) {
      SCOPED_TRACE(absl::StrCat(header, " read as ", wish));
      EXPECT_EQ(TextsOf(Must(ReadData(Tmx(header, units),
                                      {.columns = {.source_language = wish}}))),
                all);
    }
  }
}

TEST(ParallelTextTest, RegionsStayApartWhereTheyMatter) {
  const std::string either = Tmx("en", {{"pt-PT", "en"}, {"pt-BR", "en"}});
  const Texts brazil = {{"en"}, {"pt-BR"}};
  EXPECT_EQ(TextsOf(Must(
                ReadData(either, {.columns = {.target_language = "pt-BR"}}))),
            brazil);
  EXPECT_EQ(TextsOf(Must(ReadData(either, {.columns = {"", {"pt-BR"}}}))),
            brazil);
  EXPECT_EQ(TextsOf(Must(ReadData(Tmx("en-US", {{"en-GB", "en-US"}})))),
            (Texts{{"en-US"}, {"en-GB"}}));
  EXPECT_ERROR(ReadData(Tmx("en", {{"zh-CN", "en"}, {"zh-TW", "en"}})),
               "choose with --target-lang");
  EXPECT_ERROR(ReadData(Tmx("*all*", {{"de", "en"}, {"en", "de"}})),
               "choose with --source-lang");
}

std::string TmxOf(std::string_view segment) {
  return absl::StrCat("<tmx><body>\n<tu><tuv xml:lang='en'><seg>", segment,
                      "</seg></tuv></tu></body></tmx>");
}

TEST(ParallelTextTest, CodesAndCharacterReferencesKeepTheText) {
  const std::pair<const char*, const char*> kCases[] = {
      {"a<ph type='lb'>{1}</ph>b", "a b"},
      {"a <ph>&lt;BR /&gt;</ph> b", "a b"},
      {"a<ph>\\tab </ph>b<ept>&lt;/p&gt;</ept>c", "a b c"},
      {"<bpt>&lt;b&gt;</bpt>a<ept>&lt;/b&gt;</ept>b", "ab"},
      {"a &#xD83D;&#xDC15; &#55357;&#56341; b", "a 🐕 🐕 b"},
      {"&#X41;&#00066;&#10;c", "AB c"},
      {"<![CDATA[&#0;]]><!-- &#0; -->&amp;#0;", "&#0;&#0;"},
  };
  for (const auto& [segment, text] : kCases) {
    EXPECT_EQ(TextsOf(Must(ReadData(TmxOf(segment)))), Texts{{text}});
  }
  for (const std::string reference :
       {"&#0;", "&#xD83D;", "&#xDC15;", "&#x110000;", "&#4294967361;"}) {
    EXPECT_ERROR(ReadData(TmxOf("a" + reference + "b")),
                 "line 2 has the reference " + reference);
  }
}

TEST(ParallelTextTest, ACatalogueHasPluralsAnEncodingAndALanguage) {
  const ParallelSides read =
      Must(ReadData("msgid \"\"\r\nmsgstr \"Language: de_AT\\n\"\r\n"
                    "\"Content-Type: text/plain; charset=ISO-8859-1\\n\"\r\n"
                    "msgid \"man\"\r\nmsgid_plural \"men\"\r\n"
                    "msgstr[0] \"Mann\"\r\nmsgstr[1] \"M\xe4nner\"\r\n"));
  EXPECT_EQ(TextsOf(read), (Texts{{"man", "men"}, {"Mann", "Männer"}}));
  EXPECT_EQ(read.target_language, "de");
  EXPECT_EQ(TextsOf(Must(ReadData("msgid \"a\"\nmsgstr \"\"\n"))),
            Texts{{"a"}});

  std::string broken = "msgid \"a\"\nmsgstr \"b\"\n";
  for (int i = 0; i < 100; ++i) broken += "msgid \"c\" oops\nmsgstr \"d\"\n";
  EXPECT_ERROR(ReadData(broken), "line 3 is not valid PO");
  EXPECT_ERROR(ReadTwo(broken, "a\n"), "give it as --data");
  EXPECT_ERROR(ReadTwo(TmxOf("a"), "a\nb\n"), "give it as --data");
}

TEST(ParallelTextTest, TranslatingKeepsRowsThatLackASide) {
  EXPECT_EQ(TextsOf(Must(ReadData("source,target\na,\n,b\nc,d\n",
                                  {.source_only = true}))),
            (Texts{{"a", "", "c"}}));
}

TEST(ParallelTextTest, LanguagesAndNamesChooseColumns) {
  const char* json = R"({"translation": {"de": "d", "en": "e", "ro": "r"}})";
  const ReadOptions en_ro{
      .columns = {.source_language = "en-US", .target_language = "ron"}};
  EXPECT_EQ(TextsOf(Must(ReadData(json, en_ro))), (Texts{{"e"}, {"r"}}));
  EXPECT_EQ(TextsOf(Must(ReadData("Romanian,English\nr,e\n", en_ro))),
            (Texts{{"e"}, {"r"}}));
  EXPECT_EQ(
      TextsOf(Must(ReadData("x,y,z\na,b,c\n", {.columns = {"Z", {"1", "y"}}}))),
      (Texts{{"c"}, {"a"}, {"b"}}));
  EXPECT_EQ(TextsOf(Must(ReadData("src\tref1\tref2\na\tb\tc\n"))),
            (Texts{{"a"}, {"b"}, {"c"}}));
  EXPECT_EQ(Must(ReadData("en\tzh-CN\na\tb\n")).target_language, "zh");

  EXPECT_ERROR(ReadData(json), "choose with --source-lang or --source-column");
  EXPECT_ERROR(ReadData(json, {.columns = {.source_language = "en"}}),
               "choose with --target-lang");
  EXPECT_ERROR(ReadData(json, {.columns = {.source_language = "fr"}}),
               "--source-lang fr is none of 'de', 'en', 'ro'");
  EXPECT_ERROR(ReadData("a,b\n", {.columns = {"3"}}),
               "--source-column 3 is none");
}

TEST(ParallelTextTest, ReportsWhatItSkipsOrChanges) {
  const auto notes =
      Must(ReadData("Title\nen,de\na,\n\n\"b\nc\",d\ne\u0301,f\n")).notes;
  for (const char* note :
       {"read 2 segments", "title rows skipped: 1", "empty rows skipped: 1",
        "lacking a side: 1", "(NFC): 1", "line breaks became spaces: 1"}) {
    EXPECT_THAT(notes, Contains(HasSubstr(note)));
  }
}

TEST(ParallelTextTest, RefusalsNameTheCause) {
  const std::pair<std::string, const char*> kCases[] = {
      {"", "is empty"},
      {"Just one language.\nNo columns.\n", "give plain text as --source"},
      {"a\tb\nc\td\te\nf\tg\n", "line 2 has 3 fields where the others have 2"},
      {"a,b\n\"c,d\n", "line 2 opens a quote that never ends"},
      {"{\"source\": \"a\"}\n{\"source\": \n", "line 2: not valid JSON"},
      {"# Mine\n{\"a\": \"b\", \"c\": 1}\n", "line 1: not valid JSON"},
      {"{\"a\":" + std::string(100, '['), "limit of 64 levels"},
      {"<tmx>" + absl::StrJoin(std::vector<std::string>(100, "<a>"), ""),
       "limit of 64 levels"},
      {"<tmx>" +
           absl::StrJoin(std::vector<std::string>(100, "<a><?p </a> ?>"), ""),
       "limit of 64 levels"},
      {"<tmx>\n<body></tmx>", "line 2 is not well-formed XML"},
      {R"(<!DOCTYPE tmx [<!ENTITY x SYSTEM "secret.txt">]><tmx>&x;</tmx>)",
       "declares entities"},
      {"<srcset><seg>a</seg></srcset>", "one side in a file"},
  };
  for (const auto& [bytes, words] : kCases)
    EXPECT_ERROR(ReadData(bytes), words);
}

TEST(ParallelTextTest, XmlMayDeclareItsEncoding) {
  EXPECT_EQ(TextsOf(Must(ReadData(
                "<?xml version='1.0' encoding='ISO-8859-1'?><dataset><doc>"
                "<src><seg>\xe4</seg></src></doc></dataset>"))),
            Texts{{"ä"}});
}

TEST(ParallelTextTest, LengthsMustAgreeButForBlankLinesAtTheEnd) {
  EXPECT_EQ(TextsOf(Must(ReadTwo("a\n\nb\n\n \n", "c\nd\ne"))),
            (Texts{{"a", "", "b"}, {"c", "d", "e"}}));
  EXPECT_EQ(TextsOf(Must(ReadTwo("a\nb\n", "c\n\n"))),
            (Texts{{"a", "b"}, {"c", ""}}));
  EXPECT_THAT(Outcome(ReadTwo("a\nb\nc\n", "d\ne\n")),
              ::testing::ContainsRegex("a.en has 3 lines but .*a.de has 2"));
  EXPECT_ERROR(
      ReadTwo("<srcset><seg id=1>a</seg>", "<refset><seg id=2>b</seg>"),
      "segment #1 is in");
}

}  // namespace
}  // namespace tokendrop
