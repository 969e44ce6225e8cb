#include <memory>
#include <utility>

#include "absl/strings/str_format.h"
#include "client/cli/commands.h"
#include "client/cli/metric_flags.h"
#include "core/cli/read_flags.h"
#include "core/json_fields.h"
#include "core/os/files.h"
#include "core/os/progress.h"
#include "core/unicode.h"
#include "eval/metrics/chrf.h"
#include "eval/metrics/score_warnings.h"

namespace tokendrop {
namespace {

constexpr const char* kExamples = R"(Examples:
  tokendrop score --hypothesis output.de --reference a.de b.de
  tokendrop score --hypothesis output.ro --data test.tsv --format json)";

struct Flags {
  std::string hypothesis = "-";
  ParallelFiles files;
  ReadOptions read;
  MetricFlags metric;
  std::string format = "text";
};

// The hypotheses take the place of the source.
absl::StatusOr<ParallelSides> ReadTexts(const Flags& flags) {
  if (flags.files.data.empty()) {
    if (flags.files.targets.empty())
      return Invalid("give --reference or --data");
    return ReadAndReport(
        {.source = flags.hypothesis, .targets = flags.files.targets},
        flags.read);
  }
  TD_ASSIGN_OR_RETURN(ParallelSides text,
                      ReadAndReport(flags.files, flags.read));
  if (text.sides.size() == 1) {
    return Invalid(flags.files.data, " has no references; see --target-column");
  }
  TD_ASSIGN_OR_RETURN(auto output,
                      ReadSides(flags.hypothesis, flags.read.encoding));
  text.sides[0] = std::move(output[0]);
  TD_RETURN_IF_ERROR(Align(text.sides));
  return text;
}

absl::Status Run(const Flags& flags) {
  TD_ASSIGN_OR_RETURN(const ParallelSides text, ReadTexts(flags));
  const std::vector<Side>& sides = text.sides;
  const BleuOptions options = flags.metric.Options(
      ChooseTokenizer(text.target_language, sides[1].lines));
  BleuCounts bleu;
  ChrfCounts chrf;
  TokenizedLines tokenized;
  RomanianSpelling in_outputs;
  RomanianSpelling in_references;
  for (size_t i = 0; i < sides[0].lines.size(); ++i) {
    std::vector<std::string> references;
    for (size_t side = 1; side < sides.size(); ++side) {
      references.push_back(sides[side].lines[i]);
      in_references.Add(references.back());
    }
    const std::string& output = sides[0].lines[i];
    in_outputs.Add(output);
    tokenized.Add(output);
    bleu += BleuReferences(references, options).Count(output);
    chrf += ChrfReferences(references, options.lowercase).Count(output);
  }
  for (const auto& warning :
       {NoFourGramWarning(bleu), tokenized.Warning(options),
        SpellingWarning(in_outputs, in_references)}) {
    if (warning) Warn(*warning);
  }
  std::string signature =
      absl::StrCat(Signature(options), "|nrefs:", sides.size() - 1);
  if (options.tokenizer == MetricTokenizer::kIcu && !options.multi_bleu) {
    absl::StrAppend(&signature, "|icu:", IcuVersion());
  }
  if (flags.format == "json") {
    return WriteFile("-", DumpJson({{"bleu", Bleu(bleu, options)},
                                    {"chrf", Chrf(chrf)},
                                    {"signature", signature}}) +
                              "\n");
  }
  return WriteFile(
      "-", absl::StrFormat("BLEU %.2f  chrF %.2f  %s\n", Bleu(bleu, options),
                           Chrf(chrf), signature));
}

}  // namespace

Action DefineScore(CLI::App& app) {
  app.footer(kExamples);
  auto flags = std::make_shared<Flags>();
  AddFileFlag(app, "--hypothesis", flags->hypothesis,
              "Translations to score; default standard input");
  CLI::Option* references = AddFileFlag(
      app, "--reference", flags->files.targets, "One or more references");
  AddFileFlag(app, "--data", flags->files.data,
              "Take the references from this file")
      ->excludes(references);
  flags->metric.AddTo(app);
  app.add_option("--format", flags->format, "json has full precision")
      ->check(CLI::IsMember({"text", "json"}));
  AddReadFlags(app, flags->read);
  return [flags] { return Run(*flags); };
}

}  // namespace tokendrop
