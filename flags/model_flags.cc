#include "flags/model_flags.h"

#include <algorithm>
#include <map>

#include "base/os/labelled_path.h"
#include "base/status.h"
#include "flags/command_line.h"
#include "flags/config_file.h"

namespace tokendrop {
namespace {

using Lists = std::vector<std::vector<std::string>>;

// A config file has no order between its keys, so there an adapter is NAME=DIR.
absl::StatusOr<Lists> AdaptersByName(const std::vector<std::string>& models,
                                     const std::vector<std::string>& given) {
  Lists adapters(models.size());
  for (const std::string& text : given) {
    const Labelled adapter = SplitLabel(text);
    if (models.size() == 1 && adapter.label.empty()) {
      adapters[0].push_back(adapter.value);
      continue;
    }
    const auto found =
        std::ranges::find(models, adapter.label, [](const std::string& spec) {
          const Labelled model = SplitLabel(spec);
          return model.label.empty() ? BaseName(model.value) : model.label;
        });
    if (found == models.end()) {
      return Invalid("a --config file's adapter '", text,
                     "' must be NAME=DIR, with the name of a model");
    }
    adapters[found - models.begin()].push_back(adapter.value);
  }
  return adapters;
}

}  // namespace

std::vector<std::pair<std::string, std::string>> InOrder(
    const CLI::App& app, const std::vector<std::string>& wanted) {
  std::vector<std::pair<std::string, std::string>> values;
  std::map<const CLI::Option*, size_t> taken;
  const auto take = [&](const CLI::Option* flag) {
    if (taken[flag] == flag->results().size()) return;
    values.emplace_back(flag->get_name(), flag->results()[taken[flag]++]);
  };
  for (const std::string& name : wanted) {
    const CLI::Option* flag = app.get_option_no_throw(name);
    if (flag == nullptr || IsTyped(app, name)) continue;
    while (taken[flag] < flag->results().size()) take(flag);
  }
  for (const CLI::Option* flag : app.parse_order()) {
    if (std::ranges::count(wanted, flag->get_name()) > 0) take(flag);
  }
  return values;
}

CLI::Option* AddAdapterFlag(CLI::App& app) {
  return RefuseEmpty(
             app.add_option(
                 "--adapter", CLI::callback_t(),
                 "A PEFT LoRA folder, or the bundled t5-small-robust, for the "
                 "--model before it, which may have one for each direction"))
      ->type_name("DIR")
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
}

absl::StatusOr<Lists> AdaptersOfEachModel(const CLI::App& app) {
  const CLI::Option* adapter = app.get_option("--adapter");
  const CLI::Option* model = app.get_option("--model");
  if (adapter->count() > 0 && !IsTyped(app, "--adapter"))
    return AdaptersByName(model->results(), adapter->results());
  Lists adapters;
  std::string previous;
  for (const auto& [flag, value] :
       InOrder(app, {"--report", "--server", "--command", "--libretranslate",
                     "--openai", "--model", "--adapter"})) {
    if (flag == "--model") adapters.emplace_back();
    if (flag == "--adapter") {
      if (previous != "--model" && previous != flag)
        return Invalid("--adapter must come after its --model");
      adapters.back().push_back(value);
    }
    previous = flag;
  }
  return adapters;
}

}  // namespace tokendrop
