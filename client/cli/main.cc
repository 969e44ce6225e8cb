// tokendrop: the command-line client.

#include <map>

#include "client/cli/commands.h"
#include "proto/grpc_logging.h"

namespace tokendrop {
namespace {

constexpr const char* kExamples = R"(Examples:
  echo 'A dog runs.' | tokendrop translate --model google-t5/t5-small --target-lang de
  tokendrop translate --model MODEL --target-lang de --input app.pot --output de.po
  tokendrop eval --model OLD --model NEW --data test.tsv --max-regression 1
  tokendrop eval --help)";

struct Subcommand {
  const char* name;
  const char* summary;
  Action (*define)(CLI::App& app);
};

constexpr Subcommand kSubcommands[] = {
    {"translate", "Translate lines of text, a document or an app's catalogue",
     DefineTranslate},
    {"eval", "Measure how translations suffer from noisy input", DefineEval},
    {"merge", "Join the shards of an eval, or reformat a report", DefineMerge},
    {"noise", "Print one noisy variant of a test set, as eval makes it",
     DefineNoise},
    {"score", "Compute BLEU and chrF, as sacreBLEU does", DefineScore},
    {"pull", "Download a model from Hugging Face's hub", DefinePull},
    {"models", "List the models of a server", DefineModels},
    {"health", "Exit 0 if a server is ready for requests", DefineHealth},
};

Action Define(CLI::App& app) {
  app.description(
      "Translates with, and measures the robustness of, translation systems.");
  app.require_subcommand(0, 1);
  std::map<const CLI::App*, Action> actions;
  for (const Subcommand& entry : kSubcommands) {
    CLI::App* subcommand = app.add_subcommand(entry.name, entry.summary);
    actions[subcommand] = entry.define(*subcommand);
  }
  app.footer(kExamples);
  return [&app, actions] {
    if (app.get_subcommands().empty()) {
      return Invalid(
          "name a subcommand, such as translate or eval (see --help)");
    }
    SilenceGrpcLogs();
    return actions.at(app.get_subcommands().front())();
  };
}

}  // namespace
}  // namespace tokendrop

int main(int argc, char** argv) {
  return tokendrop::RunProgram("tokendrop", argc, argv, tokendrop::Define);
}
