#include "core/input/parallel_text.h"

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
