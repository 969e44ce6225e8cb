#include "formats/documents/structured.h"

#include <re2/re2.h>

#include <deque>
#include <filesystem>

#include "absl/strings/ascii.h"
#include "absl/strings/strip.h"
#include "base/status.h"
#include "text/tokens.h"

namespace tokendrop {
namespace {

struct StructuredKind {
  std::string_view noun;

  // None is a language's code, as "a.pl" and "a.cs" are names of plain text.
  std::string_view extensions;

  // Matches the start of such a file. No sentence may match it.
  const char* start = nullptr;

  std::string_view format;  // Ours for it, if there is one.
  std::string_view advice;  // Or another way to its text.
};

constexpr std::string_view kSaveAsDocx = "save it as DOCX";
constexpr std::string_view kExportXliff = "export it as XLIFF";

// The first that fits counts.
constexpr StructuredKind kStructuredKinds[] = {
    {"HTML", "", R"((?i)(?:<\?xml[^>]*>\s*)?<(?:!doctype\s+html|html[\s>]))",
     "html"},
    {"XLIFF", ".sdlxliff .mqxliff .mxliff",
     R"((?:<\?xml[^>]*>\s*)?<xliff[\s>])", "xliff"},
    {"Android's strings", "",
     R"((?s)(?:<\?xml[^>]*>\s*)?(?:<!--.*?-->\s*)*<resources[\s>])", "android"},
    {"a PO catalogue", "", R"((?:#[^\r\n]*\s+)*msg(?:id|ctxt)\s+")", "po"},
    {"WebVTT", "", R"(WEBVTT(?:\s|$))", "vtt"},
    {"SRT", "", R"(\d+\s+\d+:\d+:\d+[,.]\d+\s*-->)", "srt"},
    {"JSON Lines", ".jsonl .ndjson", R"(\{\s*"[^\n]*\}\s*\n\s*\{\s*")", "",
     "take its texts with `data`"},
    {"JSON", ".json5 .jsonc",
     R"(\{\s*"(?:[^"\\\n]|\\.)*"\s*:|\[\s*\{\s*"|\[\s*"[^\n]*"\s*[,\]]|[{[]\s*$)",
     "json"},
    {"Markdown", ".mdx .rmd .qmd", nullptr, "markdown"},
    {"a table", ".csv .tsv", nullptr, "", "take its texts with `data`"},
    {"PDF", ".pdf", "%PDF-", "", kSaveAsDocx},
    {"RTF", ".rtf", R"(\{\\rtf)", "", kSaveAsDocx},
    {"a word processor's file", ".doc .odt .fodt .pages", nullptr, "",
     kSaveAsDocx},
    {"an office file or an archive",
     ".xls .xlsx .ods .ppt .pptx .odp .epub .idml .zip",
     R"(PK\x03\x04|\xd0\xcf\x11\xe0)"},
    {"an app's messages",
     ".properties .resx .resw .strings .stringsdict .xcstrings .ftl", nullptr,
     "", kExportXliff},
    {"XML", ".xml .svg .plist .dita .rss .xaml",
     R"((?i)<\?xml\s|<!doctype\s|<[\w:.-]+\s[^<>]*xmlns[:=])"},
    {"YAML", ".yaml .yml", R"(%YAML\s|---[ \t]*[\r\n]+[\w-]+:\s)"},
    {"a file of settings", ".toml .ini .cfg .conf .desktop"},
    {"subtitles", ".ass .ssa .sbv .ttml .dfxp", R"(\[Script Info\])", "",
     "convert it to SRT"},
    {"text with markup", ".rst .tex .adoc .asciidoc .textile .ipynb",
     R"(\\documentclass[[{])"},
    {"a program", ".js .jsx .tsx .vue .php .py .css", R"(<\?php\s|#!/)"},
};

const StructuredKind* KindByStart(std::string_view head) {
  static const auto* const kStarts = [] {
    auto* starts = new std::deque<RE2>;
    for (const StructuredKind& kind : kStructuredKinds)
      starts->emplace_back(kind.start == nullptr ? "" : kind.start,
                           RE2::Latin1);
    return starts;
  }();
  head = absl::StripLeadingAsciiWhitespace(
      absl::StripPrefix(head.substr(0, 1 << 16), "\ufeff"));
  for (size_t i = 0; i < kStarts->size(); ++i) {
    if (kStructuredKinds[i].start != nullptr &&
        (*kStarts)[i].Match(head, 0, head.size(), RE2::ANCHOR_START, nullptr,
                            0))
      return &kStructuredKinds[i];
  }
  return nullptr;
}

const StructuredKind* KindByName(std::string_view name) {
  const std::string extension = ExtensionOf(name);
  for (const StructuredKind& kind : kStructuredKinds) {
    if (!extension.empty() && IsListed(extension, kind.extensions))
      return &kind;
  }
  return nullptr;
}

}  // namespace

std::string FileNameOf(std::string_view path) {
  const std::string lower = absl::AsciiStrToLower(path);
  return std::filesystem::path(absl::StripSuffix(lower, ".gz")).filename();
}

std::string ExtensionOf(std::string_view path) {
  return std::filesystem::path(FileNameOf(path)).extension();
}

absl::Status RefuseStructured(std::string_view name, std::string_view head) {
  const StructuredKind* by_start = KindByStart(head);
  const StructuredKind* kind = KindByName(name);
  // Most names say more than a start does, but "a.xml" says less.
  if (kind == nullptr || (by_start != nullptr && kind->noun == "XML"))
    kind = by_start;
  if (kind == nullptr) return absl::OkStatus();
  const std::string advice =
      kind->format.empty() ? std::string(kind->advice)
                           : absl::StrCat("give `input_format` ", kind->format);
  return Invalid(name, " looks like ", kind->noun,
                 ", which a translation line by line would break; ", advice,
                 advice.empty() ? "" : ", or ",
                 "give `input_format` text if it is plain text");
}

}  // namespace tokendrop
