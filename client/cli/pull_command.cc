// tokendrop pull: downloads a model from Hugging Face's hub.

#include <memory>
#include <string>
#include <vector>

#include "base/os/files.h"
#include "client/cli/commands.h"
#include "flags/hub/locate.h"

namespace tokendrop {
namespace {

constexpr const char* kExamples = R"(Examples:
  tokendrop pull google-t5/t5-small             # for --model google-t5/t5-small
  tokendrop pull google-t5/t5-small t5-small    # for --model t5-small

It prints the model's folder. HF_HOME, HF_TOKEN and HF_ENDPOINT apply.)";

struct Flags {
  std::string repository;
  std::string folder;
  std::string revision;
};

absl::Status Run(const Flags& flags) {
  std::vector<std::string> arguments = {"--revision=" + flags.revision, "--",
                                        flags.repository};
  if (!flags.folder.empty()) arguments.push_back(flags.folder);
  TD_ASSIGN_OR_RETURN(const std::string folder, Pull(arguments));
  return WriteFile("-", folder + "\n");
}

}  // namespace

Action DefinePull(CLI::App& app) {
  app.footer(kExamples);
  auto flags = std::make_shared<Flags>();
  app.add_option("repository", flags->repository, "Its name on the hub")
      ->type_name("OWNER/NAME")
      ->required();
  RefuseEmpty(app.add_option("folder", flags->folder,
                             "Where to put it; by default, the hub's cache"))
      ->type_name("FOLDER");
  RefuseEmpty(app.add_option("--revision", flags->revision,
                             "A branch, tag or commit; by default, main"));
  return [flags] { return Run(*flags); };
}

}  // namespace tokendrop
