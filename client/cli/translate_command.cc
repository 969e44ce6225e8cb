#include <memory>
#include <optional>
#include <utility>

#include "absl/strings/match.h"
#include "base/json_fields.h"
#include "base/os/file_claims.h"
#include "base/os/files.h"
#include "client/cli/commands.h"
#include "client/cli/system_flags.h"
#include "engine/batch_translator.h"
#include "engine/document.h"
#include "flags/console/console_observer.h"
#include "flags/option_flags.h"
#include "flags/read_flags.h"
#include "formats/documents/document.h"
#include "formats/documents/existing_output.h"
#include "formats/documents/structured.h"
#include "formats/file_format.h"
#include "formats/line_reader.h"

namespace tokendrop {
namespace {

constexpr const char* kExamples = R"(Examples:
  echo 'A dog runs on the beach.' | tokendrop translate --model MODEL
  tokendrop translate --server 127.0.0.1:50051#de --input a.en --output a.de
  tokendrop translate --model MODEL --input page.html --output seite.html
  tokendrop translate --model MODEL --input new.pot --output de.po
  tokendrop translate --model MODEL --input report.docx --output bericht.docx
  echo '>>ron<< Good morning.' | tokendrop translate --model MODEL --n-best 3)";

using Lines = std::vector<std::string>;

enum class Format : uint8_t { kText, kJsonLines };
constexpr EnumNames<Format, 2> kFormatNames{"format", {"text", "jsonl"}};

constexpr EnumNames<FinishReason, 3> kFinishReasonNames{
    "finish reason", {"end", "length_limit", "empty_source"}};

struct Flags {
  SystemFlags systems;
  std::string input = "-";
  std::string data;
  std::string output = "-";
  std::optional<Format> format;
  const DocumentFormat* input_format = nullptr;
  bool replace_translated = false;
  SearchOptions search;
  ReadOptions read;

  const DocumentFormat& InputKind() const {
    return input_format != nullptr ? *input_format
                                   : DocumentFormat::OfPath(input);
  }

  bool WantsJson() const {
    return format ? *format == Format::kJsonLines : search.n_best > 1;
  }
};

// Sends what has arrived, and answers it before waiting for more. Returns the
// number of lines.
absl::StatusOr<int64_t> Stream(LineReader& reader,
                               BatchTranslator& translator) {
  constexpr size_t kBatchBytes = 8 << 20;
  Lines batch;
  size_t bytes = 0;
  for (int64_t count = 0;; ++count) {
    TD_ASSIGN_OR_RETURN(const bool ready, reader.Ready());
    if (!ready || batch.size() >= translator.batch_size() ||
        bytes >= kBatchBytes) {
      if (!batch.empty())
        TD_RETURN_IF_ERROR(translator.Add(std::exchange(batch, {})));
      bytes = 0;
    }
    if (!ready) TD_RETURN_IF_ERROR(translator.Flush());
    std::string line;
    TD_ASSIGN_OR_RETURN(const bool more, reader.Next(line));
    if (!more) {
      TD_RETURN_IF_ERROR(translator.Add(batch));
      return count;
    }
    bytes += line.size();
    batch.push_back(std::move(line));
  }
}

// Whether the input is SGML, TMX or the like, whose tags are not to be
// translated. A line of plain text in an open pipe is not kept waiting.
absl::StatusOr<bool> HasSegments(LineReader& reader, const std::string& path) {
  TD_ASSIGN_OR_RETURN(std::string_view head, reader.HeadSoFar());
  if (head.starts_with("<?xml") || absl::StrContains(path, ".sgm")) {
    TD_ASSIGN_OR_RETURN(head, reader.Head());
  }
  const FileFormat format = FormatOf(head);
  return format == FileFormat::kSgml || format == FileFormat::kParallelXml;
}

absl::Status RefuseStructuredInput(const Flags& flags, LineReader& reader) {
  if (flags.input_format != nullptr) return absl::OkStatus();
  TD_ASSIGN_OR_RETURN(const bool has_segments,
                      HasSegments(reader, flags.input));
  if (has_segments) return absl::OkStatus();
  TD_ASSIGN_OR_RETURN(const std::string_view head, reader.HeadSoFar());
  return RefuseStructured(reader.name(), head);
}

absl::Status TranslateInput(LineReader& reader, const std::string& path,
                            BatchTranslator& translator) {
  TD_ASSIGN_OR_RETURN(const bool has_segments, HasSegments(reader, path));
  if (!has_segments) {
    TD_ASSIGN_OR_RETURN(const int64_t lines, Stream(reader, translator));
    if (lines == 0 && path != "-") return Invalid(path, " is empty");
    return absl::OkStatus();
  }
  TD_ASSIGN_OR_RETURN(const std::vector<Side> sides, ReadSides(reader));
  if (sides.size() > 1) {
    return Invalid(reader.name(), " holds the texts of ", sides.size(),
                   " systems, where one is needed");
  }
  return translator.Add(sides[0].lines);
}

absl::Status CheckSearch(const Flags& flags, const SystemSpec& spec) {
  const SearchOptions& search = flags.search;
  TD_RETURN_IF_ERROR(Validate(search));
  if (search.n_best > 1 && !flags.WantsJson()) {
    return Invalid(
        "--n-best needs --format jsonl; plain text has room for one "
        "translation a line");
  }
  TD_RETURN_IF_ERROR(CheckSearchIsUsed(search, {&spec, 1}));
  if (!flags.InputKind().IsPlainText() && flags.WantsJson()) {
    return Invalid(
        "a document is written in its own format; --input-format text takes it "
        "as lines");
  }
  return absl::OkStatus();
}

// An outside system gives no score, which is then null.
std::string ToJsonLine(const Translation& translation, bool has_score) {
  Json alternatives = Json::array();
  for (const Alternative& other : translation.alternatives) {
    alternatives.push_back({{"text", other.text}, {"score", other.score}});
  }
  Json warnings = Json::array();
  for (const Warning& warning : translation.warnings) {
    warnings.push_back(
        {{"kind", kFaultNames.Name(warning.kind)}, {"text", warning.text}});
  }
  Json line = {
      {"text", translation.text},
      {"score", has_score ? Json(translation.score) : Json()},
      {"finish_reason", kFinishReasonNames.Name(translation.finish_reason)},
      {"source_was_cut", translation.source_was_cut},
      {"alternatives", alternatives},
      {"warnings", warnings}};
  if (!translation.detected_language.empty()) {
    line["detected_language"] = translation.detected_language;
    line["language_confidence"] = translation.language_confidence;
  }
  return DumpJson(line);
}

Direction Wanted(const Flags& flags) {
  return {flags.read.columns.source_language,
          flags.read.columns.target_language};
}

absl::Status TranslateLines(const Flags& flags, const SystemSpec& spec,
                            std::optional<LineReader>& reader,
                            OutputFile& output) {
  ConsoleObserver console;
  TD_ASSIGN_OR_RETURN(const System system,
                      OpenSystem(spec, Wanted(flags), console));
  Progress progress("translating", "lines");
  int64_t done = 0;
  BatchTranslator translator(
      system, flags.search, "line",
      [&](const std::vector<Translation>& translations) {
        std::string text;
        for (const Translation& translation : translations)
          absl::StrAppend(&text,
                          flags.WantsJson()
                              ? ToJsonLine(translation, !system.is_outside)
                              : translation.text,
                          "\n");
        // A bar would garble translations that go to the same terminal.
        if (!output.IsTerminal())
          progress.Update(done += std::ssize(translations), 0);
        return output.Write(text);
      });
  if (reader) {
    if (flags.input == "-")
      TD_RETURN_IF_ERROR(RefuseStructuredInput(flags, *reader));
    TD_RETURN_IF_ERROR(TranslateInput(*reader, flags.input, translator));
  } else {
    ReadOptions read = flags.read;
    if (read.columns.source_language == kAutoLanguage)
      read.columns.source_language.clear();
    TD_ASSIGN_OR_RETURN(const ParallelSides text,
                        ReadAndReport({.data = flags.data},
                                      WithLanguageHints(read, system.info)));
    TD_RETURN_IF_ERROR(About(
        system.info.name,
        CheckTextLanguages(system.direction, {text.source_language, ""})));
    TD_RETURN_IF_ERROR(translator.Add(text.sides[0].lines));
  }
  TD_RETURN_IF_ERROR(translator.Flush());
  for (const std::string& warning : translator.Warnings()) Warn(warning);
  return absl::OkStatus();
}

absl::Status TranslateText(const Flags& flags, const SystemSpec& spec,
                           const ExistingOutput& existing) {
  std::optional<LineReader> reader;
  if (flags.data.empty()) {
    TD_ASSIGN_OR_RETURN(reader,
                        LineReader::Open(flags.input, flags.read.encoding));
    // Before a model is loaded. A pipe is looked at once it has a line.
    if (flags.input != "-")
      TD_RETURN_IF_ERROR(RefuseStructuredInput(flags, *reader));
  }
  if (!flags.format && !flags.WantsJson() &&
      (absl::EndsWithIgnoreCase(flags.output, ".jsonl") ||
       absl::EndsWithIgnoreCase(flags.output, ".json"))) {
    Warn(absl::StrCat(flags.output,
                      " gets plain text; --format jsonl writes JSON Lines"));
  }
  TD_ASSIGN_OR_RETURN(OutputFile output, OutputFile::Create(flags.output));
  TD_RETURN_IF_ERROR(TranslateLines(flags, spec, reader, output));
  TD_RETURN_IF_ERROR(existing.CheckUnchanged());
  return output.Commit();
}

absl::Status TranslateWhole(const Flags& flags, const SystemSpec& spec,
                            const ExistingOutput& existing) {
  const DocumentFormat& format = flags.InputKind();
  Document document{.name = DisplayName(flags.input),
                    .encoding = flags.read.encoding,
                    .format = std::string(format.name),
                    .existing = existing.bytes(),
                    .existing_name = flags.output,
                    .replace_translated = flags.replace_translated,
                    .is_in_place = existing.is_input()};
  TD_ASSIGN_OR_RETURN(document.content, ReadDocumentFile(flags.input));
  TD_ASSIGN_OR_RETURN(OutputFile output, OutputFile::Create(flags.output));
  if (format.bytes == DocumentFormat::kPacked && output.IsTerminal()) {
    return Invalid("a ", format.name,
                   " file is no text for a terminal; give --output");
  }
  ConsoleObserver console;
  const auto open = [&](const Direction& wanted) {
    return OpenSystem(spec, wanted, console);
  };
  TD_ASSIGN_OR_RETURN(const TranslatedDocument result,
                      TranslateDocument(document, Wanted(flags), flags.search,
                                        open, &console, {}));
  for (const DocumentWarning& warning : result.warnings)
    Warn(Describe(warning, document.name));
  if (result.kept > 0) {
    Note(absl::StrCat("entries translated: ", result.translated,
                      "; kept: ", result.kept));
  }
  TD_RETURN_IF_ERROR(output.Write(result.content));
  TD_RETURN_IF_ERROR(existing.CheckUnchanged());
  return output.Commit();
}

absl::Status Run(const Flags& flags) {
  // A catalogue is read whole and then updated, so it may be its own input.
  FileClaim claim{.name = "--output", .path = flags.output};
  if (flags.InputKind().IsCatalogue())
    claim.updates = {"--input", kStandardInput};
  // It is opened first, as no output can be once it is claimed. Its error comes
  // last, as it may be a file of some flag or system.
  const absl::StatusOr<ExistingOutput> existing =
      ExistingOutput::Open(flags.output, flags.input, flags.InputKind());
  TD_RETURN_IF_ERROR(ClaimOutput(claim));
  TD_ASSIGN_OR_RETURN(const auto specs, flags.systems.Specs());
  TD_RETURN_IF_ERROR(existing.status());
  if (specs.size() > 1) return Invalid("translate takes one system");
  TD_RETURN_IF_ERROR(CheckSearch(flags, specs[0]));
  return flags.InputKind().IsPlainText()
             ? TranslateText(flags, specs[0], *existing)
             : TranslateWhole(flags, specs[0], *existing);
}

}  // namespace

Action DefineTranslate(CLI::App& app) {
  app.footer(kExamples);
  auto flags = std::make_shared<Flags>();
  flags->read.source_only = true;
  CLI::Option* input = AddFileFlag(app, "--input", flags->input,
                                   "Text to translate; default standard input");
  CLI::Option* input_format = AddChoiceFlag(
      app, "--input-format", flags->input_format, DocumentFormat::Names(),
      DocumentFormat::Find,
      "A document is written back translated; default: by the extension");
  AddFileFlag(app, "--data", flags->data,
              "Translate the source side of this file")
      ->excludes(input, input_format);
  CLI::Option* keep = app.add_flag("--keep-translated")
                          ->description(
                              "In a catalogue, translate only what is new or "
                              "changed; the default");
  app.add_flag("--replace-translated", flags->replace_translated,
               "Also replace what is translated already")
      ->excludes(keep);
  AddFileFlag(app, "--output", flags->output,
              "Default standard output. A catalogue there is updated");
  AddEnumFlag(app, "--format", flags->format, kFormatNames,
              "jsonl adds scores; default text, or jsonl with --n-best");
  AddSearchFlags(app, flags->search);
  flags->systems.AddTo(app, /*with_reports=*/false);
  AddReadFlags(app, flags->read);
  return [flags] { return Run(*flags); };
}

}  // namespace tokendrop
