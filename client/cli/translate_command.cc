#include <algorithm>
#include <memory>
#include <optional>
#include <utility>

#include "absl/strings/match.h"
#include "client/cli/commands.h"
#include "client/cli/overwrite_check.h"
#include "client/cli/system_flags.h"
#include "client/systems/pipeline.h"
#include "core/cli/read_flags.h"
#include "core/input/file_format.h"
#include "core/input/line_reader.h"
#include "core/json_fields.h"
#include "core/os/progress.h"

namespace tokendrop {
namespace {

constexpr const char* kExamples = R"(Examples:
  echo 'A dog runs on the beach.' | tokendrop translate --model MODEL
  tokendrop translate --server 127.0.0.1:50051#de --input a.en --output a.de
  echo '>>ron<< Good morning.' | tokendrop translate --model MODEL --n-best 3)";

using Lines = std::vector<std::string>;

enum class Format : uint8_t { kText, kJsonLines };
constexpr EnumNames<Format, 2> kFormatNames{"format", {"text", "jsonl"}};

constexpr EnumNames<FinishReason, 3> kFinishReasonNames{
    "finish reason", {"end", "length_limit", "empty_source"}};

std::string ToJsonLine(const Translation& translation) {
  Json alternatives = Json::array();
  for (const Alternative& other : translation.alternatives) {
    alternatives.push_back({{"text", other.text}, {"score", other.score}});
  }
  return DumpJson(
      {{"text", translation.text},
       {"score", translation.score},
       {"finish_reason", kFinishReasonNames.Name(translation.finish_reason)},
       {"source_was_cut", translation.source_was_cut},
       {"alternatives", alternatives}});
}

struct Flags {
  SystemFlags systems;
  std::string input = "-";
  std::string data;
  std::string output = "-";
  std::optional<Format> format;
  SearchOptions search;
  ReadOptions read;

  bool WantsJson() const {
    return format ? *format == Format::kJsonLines : search.n_best > 1;
  }
};

// Counts the lines with some mark, to warn of them once.
struct Tally {
  const char* what;
  int64_t count = 0;
  int64_t first_line = 0;

  void Add(int64_t line) {
    if (count++ == 0) first_line = line;
  }

  void Report() const {
    if (count == 0) return;
    Warn(absl::StrCat("lines ", what, ": ", count, ", the first being line ",
                      first_line));
  }
};

// Translates batches of lines and writes them in order.
class Writer {
 public:
  Writer(const System& system, const Flags& flags, OutputFile& output)
      : system_(&system),
        search_(flags.search),
        as_json_(flags.WantsJson()),
        output_(&output),
        pipeline_(system.is_command ? 1 : 3,
                  [this](const std::vector<Translation>& translations) {
                    return Write(translations);
                  }) {
    search_.direction = system.direction;
  }

  // The most lines worth sending at once.
  size_t batch_lines() const { return system_->is_command ? 100'000 : 500; }

  absl::Status Add(Lines lines) {
    return pipeline_.Add(
        [this, lines = std::move(lines)](const CallContext& call) {
          return system_->translator->Translate(lines, search_, call);
        });
  }

  absl::Status Flush() { return pipeline_.Drain(); }

  absl::Status Finish() {
    TD_RETURN_IF_ERROR(Flush());
    cut_.Report();
    stopped_.Report();
    return output_->Commit();
  }

 private:
  absl::Status Write(const std::vector<Translation>& translations) {
    std::string text;
    for (const Translation& translation : translations) {
      ++lines_;
      if (translation.source_was_cut) cut_.Add(lines_);
      if (translation.finish_reason == FinishReason::kLengthLimit) {
        stopped_.Add(lines_);
      }
      absl::StrAppend(
          &text, as_json_ ? ToJsonLine(translation) : translation.text, "\n");
    }
    // A bar would garble translations that go to the same terminal.
    if (!output_->IsTerminal()) progress_.Update(lines_, 0);
    return output_->Write(text);
  }

  const System* system_;
  SearchOptions search_;
  bool as_json_;
  OutputFile* output_;
  int64_t lines_ = 0;
  Tally cut_{"with a sentence too long for the model, translated in parts"};
  Tally stopped_{"whose translation was stopped at its length limit"};
  Progress progress_{"translating", "lines"};
  Pipeline<std::vector<Translation>> pipeline_;
};

// Sends what has arrived, and answers it before waiting for more. Returns the
// number of lines.
absl::StatusOr<int64_t> Stream(LineReader& reader, Writer& writer) {
  constexpr size_t kBatchBytes = 8 << 20;
  Lines batch;
  size_t bytes = 0;
  for (int64_t count = 0;; ++count) {
    TD_ASSIGN_OR_RETURN(const bool ready, reader.Ready());
    if (!ready || batch.size() >= writer.batch_lines() ||
        bytes >= kBatchBytes) {
      if (!batch.empty())
        TD_RETURN_IF_ERROR(writer.Add(std::exchange(batch, {})));
      bytes = 0;
    }
    if (!ready) TD_RETURN_IF_ERROR(writer.Flush());
    std::string line;
    TD_ASSIGN_OR_RETURN(const bool more, reader.Next(line));
    if (!more) {
      TD_RETURN_IF_ERROR(writer.Add(std::move(batch)));
      return count;
    }
    bytes += line.size();
    batch.push_back(std::move(line));
  }
}

absl::Status TranslateSegments(absl::Span<const std::string> rest,
                               Writer& writer) {
  while (!rest.empty()) {
    const auto part = rest.subspan(0, writer.batch_lines());
    TD_RETURN_IF_ERROR(writer.Add({part.begin(), part.end()}));
    rest.remove_prefix(part.size());
  }
  return absl::OkStatus();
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
                            Writer& writer) {
  TD_ASSIGN_OR_RETURN(const bool has_segments, HasSegments(reader, path));
  if (!has_segments) {
    TD_ASSIGN_OR_RETURN(const int64_t lines, Stream(reader, writer));
    if (lines == 0 && path != "-") return Invalid(path, " is empty");
    return absl::OkStatus();
  }
  TD_ASSIGN_OR_RETURN(const std::vector<Side> sides, ReadSides(reader));
  if (sides.size() > 1) {
    return Invalid(reader.name(), " holds the texts of ", sides.size(),
                   " systems, where one is needed");
  }
  return TranslateSegments(sides[0].lines, writer);
}

absl::Status CheckSearch(const Flags& flags, const SystemSpec& spec) {
  const SearchOptions& search = flags.search;
  TD_RETURN_IF_ERROR(Validate(search));
  if (search.n_best > 1 && !flags.WantsJson()) {
    return Invalid(
        "--n-best needs --format jsonl; plain text has room for one "
        "translation a line");
  }
  const SearchOptions usual{.beam = search.beam,
                            .split_sentences = search.split_sentences};
  if (spec.kind == SystemSpec::Kind::kCommand &&
      (flags.WantsJson() || search != usual)) {
    return Invalid(
        "a --command gives no scores and does its own search; put search "
        "options into its command line");
  }
  return absl::OkStatus();
}

absl::Status Run(const Flags& flags) {
  TD_RETURN_IF_ERROR(CheckNotAnInput(flags.output, {flags.input, flags.data}));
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
  TD_ASSIGN_OR_RETURN(
      const System system,
      OpenSystem(specs[0], flags.systems.options(), flags.read));
  const Direction own{system.info.source_language, system.info.target_language};
  const Direction asked{flags.read.columns.source_language,
                        flags.read.columns.target_language};
  if (!Serves(own, asked)) {
    Warn(absl::StrCat(system.info.name, " translates ", DirectionName(own),
                      ", and not ", DirectionName(asked)));
  }
  Writer writer(system, flags, output);
  if (reader) {
    TD_RETURN_IF_ERROR(TranslateInput(*reader, flags.input, writer));
  } else {
    TD_ASSIGN_OR_RETURN(
        const ParallelSides text,
        ReadAndReport({.data = flags.data},
                      WithLanguageHints(flags.read, system.info)));
    TD_RETURN_IF_ERROR(TranslateSegments(text.sides[0].lines, writer));
  }
  return writer.Finish();
}

void AddSearchFlags(CLI::App& app, SearchOptions& search) {
  for (CLI::Option* flag : {
           app.add_option("--beam", search.beam,
                          "Beam size; 1 is greedy search"),
           app.add_option("--n-best", search.n_best,
                          "Translations of each line; at most --beam"),
           app.add_option("--length-penalty", search.length_penalty,
                          "Power of the length that divides a log-probability; "
                          "higher favours longer translations"),
           app.add_option(
               "--max-length", search.max_length,
               "The most pieces in a sentence; 0 is 3 x the source's + 10"),
           app.add_option(
               "--no-repeat-ngram", search.no_repeat_ngram,
               "No run of this many pieces occurs twice in a sentence"),
           app.add_flag_callback(
               "--no-split", [&search] { search.split_sentences = false; },
               "Take each line as one sentence"),
       }) {
    flag->group("Search");
  }
}

}  // namespace

Action DefineTranslate(CLI::App& app) {
  app.footer(kExamples);
  auto flags = std::make_shared<Flags>();
  flags->read.source_only = true;
  CLI::Option* input = AddFileFlag(app, "--input", flags->input,
                                   "Text to translate; default standard input");
  AddFileFlag(app, "--data", flags->data,
              "Translate the source side of this file")
      ->excludes(input);
  AddFileFlag(app, "--output", flags->output, "Default standard output");
  AddEnumFlag(app, "--format", flags->format, kFormatNames,
              "jsonl adds scores; default text, or jsonl with --n-best");
  AddSearchFlags(app, flags->search);
  flags->systems.AddTo(app, /*with_reports=*/false);
  AddReadFlags(app, flags->read);
  return [flags] { return Run(*flags); };
}

}  // namespace tokendrop
