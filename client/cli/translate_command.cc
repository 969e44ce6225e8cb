#include <algorithm>
#include <memory>
#include <optional>
#include <utility>

#include "absl/strings/match.h"
#include "base/os/file_claims.h"
#include "base/unicode.h"
#include "client/cli/commands.h"
#include "client/cli/system_flags.h"
#include "client/systems/batch_translator.h"
#include "flags/console/progress.h"
#include "flags/option_flags.h"
#include "flags/read_flags.h"
#include "formats/documents/document.h"
#include "formats/documents/existing_output.h"
#include "formats/file_format.h"
#include "formats/line_reader.h"

namespace tokendrop {
namespace {

constexpr const char* kExamples = R"(Examples:
  echo 'A dog runs on the beach.' | tokendrop translate --model MODEL
  tokendrop translate --server 127.0.0.1:50051#de --input a.en --output a.de
  tokendrop translate --model MODEL --input page.html --output seite.html
  tokendrop translate --model MODEL --input new.pot --output de.po
  echo '>>ron<< Good morning.' | tokendrop translate --model MODEL --n-best 3)";

using Lines = std::vector<std::string>;

enum class Format : uint8_t { kText, kJsonLines };
constexpr EnumNames<Format, 2> kFormatNames{"format", {"text", "jsonl"}};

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

TranslateOptions OptionsFor(const Flags& flags, const System& system) {
  return {system.direction, flags.search, system.handling};
}

absl::Status TranslateLines(const Flags& flags, const SystemSpec& spec,
                            std::optional<LineReader>& reader,
                            OutputFile& output) {
  TD_ASSIGN_OR_RETURN(const System system, OpenSystem(spec, flags.read));
  Progress progress("translating", "lines");
  int64_t done = 0;
  BatchTranslator translator(
      system, OptionsFor(flags, system), "line",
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
    TD_RETURN_IF_ERROR(TranslateInput(*reader, flags.input, translator));
  } else {
    TD_ASSIGN_OR_RETURN(
        const ParallelSides text,
        ReadAndReport({.data = flags.data},
                      WithLanguageHints(flags.read, system.info)));
    TD_RETURN_IF_ERROR(About(
        system.info.name,
        CheckTextLanguages(system.direction, {text.source_language, ""})));
    TD_RETURN_IF_ERROR(translator.Add(text.sides[0].lines));
  }
  return translator.Finish();
}

// What the flags alone say.
DocumentOptions GivenOptions(const Flags& flags) {
  const auto& given = flags.read.columns;
  return {.target_language = given.target_language,
          .replace_translated = flags.replace_translated,
          .source_language = given.source_language,
          .source_is_given = !given.source_language.empty(),
          .target_is_given = !given.target_language.empty()};
}

absl::StatusOr<ParsedDocument> ParseInput(const Flags& flags,
                                          const System& system,
                                          const DocumentText& input,
                                          ExistingOutput& existing,
                                          DocumentOptions options) {
  if (options.target_language.empty())
    options.target_language = system.info.target_language;
  if (!options.source_is_given)
    options.source_language = system.direction.source;
  options.is_in_place = existing.is_input();
  std::optional<DocumentText> old;
  if (existing.reader() != nullptr) {
    TD_ASSIGN_OR_RETURN(old, About("cannot update the output",
                                   ReadDocumentText(*existing.reader())));
  }
  TD_ASSIGN_OR_RETURN(ParsedDocument document,
                      old ? ParseUpdate(input, *old, flags.InputKind(), options)
                          : ParseDocument(input, flags.InputKind(), options));
  if (document.markup != Markup::kNone && system.is_outside) {
    return Invalid(input.name,
                   " has markup, which only a --model or a --server keeps");
  }
  if (!document.conflicts.empty()) {
    Warn(absl::StrCat("entries that ", input.name,
                      " translates otherwise: ", document.conflicts.size(),
                      ", the first being '", document.conflicts[0],
                      "'; those of ", flags.output, " are kept"));
  }
  return document;
}

absl::Status TranslateSlots(const Flags& flags, const System& system,
                            const ParsedDocument& document,
                            OutputFile& output) {
  TranslateOptions options = OptionsFor(flags, system);
  if (flags.InputKind().is_escaped && !system.is_outside)
    options.text.markup =
        document.markup == Markup::kNone ? Markup::kXml : document.markup;
  std::vector<std::string> sources;
  sources.reserve(document.slots.size());
  for (const ParsedDocument::Slot& slot : document.slots)
    sources.emplace_back(TrimBlank(slot.source));
  std::vector<std::string> texts;
  Progress progress("translating", "texts");
  BatchTranslator translator(
      system, options, "text",
      [&](const std::vector<Translation>& translations) {
        for (const Translation& translation : translations) {
          // The spaces and line breaks at its ends stay, as gettext demands.
          std::string text = document.slots[texts.size()].source;
          const std::string_view core = TrimBlank(text);
          texts.push_back(text.replace(core.data() - text.data(), core.size(),
                                       translation.text));
        }
        progress.Update(std::ssize(texts), std::ssize(sources));
        return absl::OkStatus();
      });
  TD_RETURN_IF_ERROR(translator.Add(sources));
  TD_RETURN_IF_ERROR(translator.Finish());
  if (document.kept > 0) {
    Note(absl::StrCat("entries translated: ", document.to_do,
                      "; kept: ", document.kept));
  }
  return output.Write(document.Fill(texts));
}

// A catalogue's own language is asked for, unless a flag names one.
absl::Status TranslateDocument(const Flags& flags, const SystemSpec& spec,
                               LineReader& reader, ExistingOutput& existing,
                               OutputFile& output) {
  TD_ASSIGN_OR_RETURN(const DocumentText input, ReadDocumentText(reader));
  DocumentOptions options = GivenOptions(flags);
  if (flags.InputKind().IsCatalogue() && !options.target_is_given) {
    TD_ASSIGN_OR_RETURN(options.target_language,
                        RequestedLanguage(input, flags.InputKind(), options));
  }
  ReadOptions languages = flags.read;
  languages.columns.target_language = options.target_language;
  absl::StatusOr<System> system = OpenSystem(spec, languages);
  if (!system.ok()) {
    if (options.target_is_given || options.target_language.empty())
      return system.status();
    return About(absl::StrCat(input.name, " asks for ",
                              Printable(options.target_language)),
                 system.status());
  }
  TD_ASSIGN_OR_RETURN(const ParsedDocument document,
                      ParseInput(flags, *system, input, existing, options));
  return TranslateSlots(flags, *system, document, output);
}

// A catalogue is read whole and then updated, so it may be its own input.
absl::StatusOr<ExistingOutput> ClaimAndOpenOutput(const Flags& flags) {
  FileClaim claim{.name = "--output", .path = flags.output};
  if (flags.InputKind().IsCatalogue())
    claim.updates = {"--input", kStandardInput};
  // It is opened first, as no output can be once it is claimed.
  absl::StatusOr<ExistingOutput> existing =
      ExistingOutput::Open(flags.output, flags.input, flags.InputKind());
  TD_RETURN_IF_ERROR(ClaimOutput(claim));
  return existing;
}

absl::Status Run(const Flags& flags) {
  TD_ASSIGN_OR_RETURN(ExistingOutput existing, ClaimAndOpenOutput(flags));
  TD_ASSIGN_OR_RETURN(const auto specs, flags.systems.Specs());
  if (specs.size() > 1) return Invalid("translate takes one system");
  TD_RETURN_IF_ERROR(CheckSearch(flags, specs[0]));
  if (!flags.format && !flags.WantsJson() &&
      (absl::EndsWithIgnoreCase(flags.output, ".jsonl") ||
       absl::EndsWithIgnoreCase(flags.output, ".json"))) {
    Warn(absl::StrCat(flags.output,
                      " gets plain text; --format jsonl writes JSON Lines"));
  }
  std::optional<LineReader> reader;
  if (flags.data.empty()) {
    TD_ASSIGN_OR_RETURN(reader,
                        LineReader::Open(flags.input, flags.read.encoding));
  }
  TD_ASSIGN_OR_RETURN(OutputFile output, OutputFile::Create(flags.output));
  TD_RETURN_IF_ERROR(
      flags.InputKind().IsPlainText()
          ? TranslateLines(flags, specs[0], reader, output)
          : TranslateDocument(flags, specs[0], *reader, existing, output));
  TD_RETURN_IF_ERROR(existing.CheckUnchanged());
  return output.Commit();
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
                              "In XLIFF and PO, translate only what is new or "
                              "changed; the default");
  app.add_flag("--replace-translated", flags->replace_translated,
               "Also replace what is translated already")
      ->excludes(keep);
  AddFileFlag(app, "--output", flags->output,
              "Default standard output. An XLIFF or PO file is updated");
  AddEnumFlag(app, "--format", flags->format, kFormatNames,
              "jsonl adds scores; default text, or jsonl with --n-best");
  AddSearchFlags(app, flags->search);
  flags->systems.AddTo(app, /*with_reports=*/false);
  AddReadFlags(app, flags->read);
  return [flags] { return Run(*flags); };
}

}  // namespace tokendrop
