#include "formats/line_reader.h"

#include <sys/stat.h>
#include <zlib.h>

#include <fstream>
#include <thread>

#include "absl/strings/str_join.h"
#include "formats/file_format.h"
#include "testing/support/awkward_text.h"
#include "testing/support/temp_folder.h"

namespace tokendrop {
namespace {

using std::string_literals::operator""s;
using Lines = std::vector<std::string>;

absl::StatusOr<Lines> Read(std::string_view bytes,
                           const std::string& encoding = "") {
  const TempFolder folder;
  auto reader = LineReader::Open(folder.Write("a.txt", bytes), encoding);
  if (!reader.ok()) return reader.status();
  return reader->RemainingLines();
}

std::string Gzip(std::string_view text) {
  const TempFolder folder;
  gzFile file = gzopen((folder / "a").c_str(), "wb");
  gzwrite(file, text.data(), text.size());
  gzclose(file);
  return Must(ReadFile(folder / "a"));
}

TEST(LineReaderTest, SavedAnyWayReadsAsTheCleanFile) {
  const std::pair<const char*, std::string> kCases[] = {
      {"clean", "\u00e4\n\nb\n"},
      {"UTF-8 mark", "\ufeff\u00e4\n\nb\n"},
      {"CRLF", "\u00e4\r\n\r\nb\r\n"},
      {"CR only", "\u00e4\r\rb\r"},
      {"no final newline", "\u00e4\n\nb"},
      {"UTF-16LE", "\xff\xfe\xe4\0\r\0\n\0\n\0b\0"s},
      {"UTF-16BE", "\xfe\xff\0\xe4\0\n\0\n\0b"s},
      {"gzip", Gzip("\ufeff\u00e4\r\n\r\nb\r\n")},
      {"gzip in two members", Gzip("\u00e4\n") + Gzip("\nb\n")},
  };
  for (const auto& [name, bytes] : kCases) {
    EXPECT_EQ(Must(Read(bytes)), (Lines{"\u00e4", "", "b"})) << name;
  }
}

TEST(LineReaderTest, OnlyLineFeedsEndLines) {
  const Lines lines = {"a\rb\u2028c\u0085d\fe\tf", "g"};
  EXPECT_EQ(Must(Read(absl::StrJoin(lines, "\n"))), lines);
}

TEST(LineReaderTest, AnyTextKeepsItsLines) {
  Random random(1);
  Lines lines;
  while (lines.size() < 20000) {  // Enough to cross many blocks.
    std::string line = "[" + AwkwardText(random, 8) + "]";
    std::erase(line, '\n');
    lines.push_back(line);
  }
  const std::string text = absl::StrJoin(lines, "\n");
  EXPECT_TRUE(Must(Read(text)) == lines);
  EXPECT_TRUE(Must(Read(Gzip(text), "utf-8")) == lines);
}

TEST(LineReaderTest, NamesOtherEncodingsAndReadsThemOnRequest) {
  const std::string latin =
      "ok\nDie M\xe4nner \xfc"
      "berqueren die Stra\xdf"
      "e.\n";
  EXPECT_ERROR(Read(latin),
               "a.txt line 2 is not valid UTF-8; it looks like ISO-8859-1");
  EXPECT_EQ(Must(Read(latin, "latin1"))[1],
            "Die Männer überqueren die Straße.");
  const std::string gbk = "\xc3\xc5\xbf\xaa\xc1\xcb\xa1\xa3\n";
  EXPECT_ERROR(Read(gbk), "such as windows-1252 or GB18030");  // Too short.
  std::string longer;
  for (int i = 0; i < 20; ++i) longer += "\xce\xd2\xb5\xc4" + gbk;
  EXPECT_ERROR(Read(longer), "try `encoding` GB18030");
  EXPECT_EQ(Must(Read(gbk, "gbk")), Lines{"门开了。"});
  EXPECT_ERROR(Read("ok\n\x81\n", "gbk"), "line 2 is not valid gbk");
  EXPECT_ERROR(Read("a\0b\0c\0\n\0"s), "try `encoding` UTF-16LE");
  EXPECT_EQ(Must(Read("a\0b\0c\0\n\0"s, "UTF-16LE")), Lines{"abc"});
  EXPECT_ERROR(Read("a", "klingon"), "unknown encoding 'klingon'");
}

TEST(LineReaderTest, RefusesWhatIsNotText) {
  EXPECT_ERROR(Read("\x7f"
                    "ELF\2\1\1\0\0\0\0\0"s),
               "binary data");
  EXPECT_ERROR(Read("PK\3\4\0\0"s), "zip archive");
  EXPECT_ERROR(Read(Gzip("abc\n").substr(0, 14)), "damaged gzip");
  EXPECT_ERROR(Read("a\n" + std::string(kMaxLineBytes + 1, 'x')),
               "line 2 is longer than the limit of 1 MiB");
  EXPECT_ERROR(LineReader::Open(TempFolder().path() + "/no", ""), "NOT_FOUND");
  EXPECT_ERROR(LineReader::Open(::testing::TempDir(), ""), "is a folder");
}

TEST(LineReaderTest, HandsOverALineWhileThePipeStaysOpen) {
  const TempFolder folder;
  ASSERT_EQ(mkfifo((folder / "pipe").c_str(), 0600), 0);
  std::ofstream writer;
  std::jthread opener([&] {
    writer.open(folder / "pipe");
    writer << "a\nb" << std::flush;
  });
  LineReader reader = Must(LineReader::Open(folder / "pipe", ""));
  opener.join();
  std::string line;
  EXPECT_TRUE(Must(reader.Ready()) && Must(reader.Next(line)));
  EXPECT_EQ(line, "a");
  EXPECT_FALSE(Must(reader.Ready()));
  writer.close();
  EXPECT_EQ(Must(reader.RemainingLines()), Lines{"b"});
}

TEST(DeclaredEncodingTest, OnlyTheFilesOwnDeclarationCounts) {
  const std::pair<std::string_view, std::string_view> kCases[] = {
      {"<?xml version='1.0' encoding='ISO_8859-1:1987'?><a/>",
       "ISO_8859-1:1987"},
      {"<html><META Charset = \"GBK\">", "GBK"},
      {"msgid \"\"\nmsgstr \"Content-Type: text/plain; "
       "\"\n\"charset=KOI8-R\\n\"",
       "KOI8-R"},
      {"msgid \"<meta charset='latin1'>\"\nmsgstr \"\"", ""},
      {"<?xml version='1.0'?><a encoding='b'/>", ""},
  };
  for (const auto& [text, name] : kCases)
    EXPECT_EQ(DeclaredEncoding(text), name) << text;
}

}  // namespace
}  // namespace tokendrop
