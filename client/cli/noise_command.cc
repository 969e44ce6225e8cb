#include <memory>

#include "base/os/files.h"
#include "client/cli/commands.h"
#include "eval/eval_options.h"
#include "flags/read_flags.h"
#include "text/noise/noise.h"

namespace tokendrop {
namespace {

constexpr const char* kExamples = R"(Examples:
  tokendrop noise --source test.en --rate 0.15 --variant 0
  tokendrop noise --source test.en --rate 0.1 --variant 3 --noise typo)";

struct Flags {
  ParallelFiles files;
  ReadOptions read;
  NoiseKind kind;
  double rate = 0;
  int variant = 0;
  NoiseKey key;
  ListFlags lists;
};

absl::Status Run(const Flags& flags) {
  TD_RETURN_IF_ERROR(CheckRange("--rate", flags.rate, 0.0, 1.0));
  TD_RETURN_IF_ERROR(CheckRange("--variant", flags.variant, 0, 1'000'000));
  if (flags.files.source.empty() && flags.files.data.empty()) {
    return Invalid("give the test set with --source or --data");
  }
  TD_ASSIGN_OR_RETURN(const ParallelSides text,
                      ReadAndReport(flags.files, flags.read));
  EvalOptions options{.noises = {flags.kind}};
  TD_ASSIGN_OR_RETURN(WordLists words, flags.lists.Read(flags.read.encoding));
  options.SetLists(std::move(words));
  TD_RETURN_IF_ERROR(CheckNoiseSources(options, /*has_twins=*/false));
  NoiseKey key = flags.key;
  key.variant = flags.variant;
  std::string output;
  for (const std::string& line : text.sides[0].lines) {
    output += AddNoise(WordUnits(line), flags.kind, flags.rate, key,
                       {.lists = options.lists.get()})
                  .text;
    output += '\n';
    ++key.sentence;
  }
  return WriteFile("-", output);
}

}  // namespace

Action DefineNoise(CLI::App& app) {
  app.footer(kExamples);
  auto flags = std::make_shared<Flags>();
  CLI::Option* source = AddFileFlag(app, "--source", flags->files.source,
                                    "Sentences, one a line");
  AddFileFlag(app, "--data", flags->files.data, kDataFlagHelp)
      ->excludes(source);
  app.add_option("--rate", flags->rate, "Share of words to hit")
      ->default_str("")
      ->required();
  app.add_option("--variant", flags->variant, "Which noisy copy, from 0");
  app.add_option("--seed", flags->key.seed, "Decides the noise");
  AddChoiceFlag(app, "--noise", flags->kind, NoiseKind::Names(),
                NoiseKind::Parse, "What happens to a word that is hit")
      ->default_str(std::string(flags->kind.name));
  flags->lists.AddTo(app, "Noise");
  AddReadFlags(app, flags->read);
  return [flags] { return Run(*flags); };
}

}  // namespace tokendrop
