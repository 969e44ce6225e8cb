#include "client/cli/system_flags.h"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "absl/strings/numbers.h"
#include "client/cli/connection_flags.h"
#include "client/systems/secrets.h"
#include "flags/console/progress.h"
#include "flags/model_flags.h"
#include "flags/option_flags.h"
#include "flags/read_flags.h"
#include "formats/word_pairs.h"
#include "text/tokens.h"

namespace tokendrop {
namespace {

using Kind = SystemSpec::Kind;

constexpr std::string_view kSecretFlags = "--api-key-file --token-file";

constexpr std::array<std::pair<std::string_view, Kind>, 6> kKinds = {
    {{"--report", Kind::kReport},
     {"--server", Kind::kServer},
     {"--model", Kind::kModel},
     {"--command", Kind::kCommand},
     {"--libretranslate", Kind::kLibreTranslate},
     {"--openai", Kind::kOpenAi}}};

std::optional<Kind> KindNamedBy(std::string_view flag) {
  for (const auto& [name, kind] : kKinds) {
    if (name == flag) return kind;
  }
  return std::nullopt;
}

bool IsTextSwitch(std::string_view flag) {
  return std::ranges::count(TextSwitches(), flag) > 0;
}

// The flags whose place among the systems matters.
std::vector<std::pair<std::string, std::string>> OrderedFlags(
    const CLI::App& app) {
  std::vector<std::string> flags = TextSwitches();
  flags.insert(
      flags.end(),
      {"--api-key-file", "--token-file", "--requests-per-minute", "--prompt",
       "--report", "--server", "--model", "--command", "--libretranslate",
       "--openai", "--label", "--unk-word", "--system-version"});
  return InOrder(app, flags);
}

// A flag whose values stay in its option, for Specs.
CLI::Option* AddOrdered(CLI::App& app, const char* flag, const char* type,
                        const char* help) {
  return app.add_option(flag, CLI::callback_t(), help)
      ->type_name(type)
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll)
      ->group("System");
}

// Applies a flag that belongs to the system before it.
absl::Status Apply(const std::string& flag, const std::string& value,
                   SystemSpec& spec) {
  if (flag == "--unk-word") {
    spec.command.unknown_word = spec.http.unknown_word = value;
    spec.has_unknown_word = true;
  } else if (flag == "--prompt") {
    spec.http.prompt = value;
  } else if (flag == "--requests-per-minute") {
    double& rate = spec.http.requests_per_minute;
    if (!absl::SimpleAtod(value, &rate))
      return Invalid(flag, " needs a number, got '", value, "'");
    return CheckRange(flag, rate, 0.01, 1e9);
  } else if (bool on = false; absl::SimpleAtob(value, &on) && on) {
    spec.has_text_flag = true;
    ApplyTextSwitch(flag, spec.handling);
  }
  return absl::OkStatus();
}

// A flag for outside systems that `last` cannot use is for those that follow.
bool IsForLater(const std::string& flag, const SystemSpec& last) {
  if (flag == "--unk-word") return !last.IsOutside();
  if (flag == "--prompt") return last.kind != Kind::kOpenAi;
  return !IsTextSwitch(flag) && !last.IsBehindHttp();
}

std::vector<GivenSecret> SecretsOf(const CLI::App& app, const std::string& flag,
                                   const std::vector<std::string>& takers,
                                   size_t systems_before) {
  std::vector<GivenSecret> secrets;
  std::optional<size_t> last_typed;
  for (const auto& [name, value] : OrderedFlags(app)) {
    if (KindNamedBy(name)) {
      if (IsTyped(app, name)) last_typed = systems_before;
      ++systems_before;
    }
    if (name == flag) {
      secrets.push_back({.file = value,
                         .follows = last_typed,
                         .beside = ValuesBeside(app, flag, takers)});
    }
  }
  return secrets;
}

// Whether `flag` does anything for such a system.
bool AppliesTo(const SystemSpec& spec, std::string_view flag) {
  const bool is_server = spec.kind == Kind::kServer;
  const bool is_model = spec.kind == Kind::kModel;
  if (IsListed(flag, "--adapter --device --precision --backend --threads"))
    return is_model;
  if (IsListed(flag, "--token-file --tls --tls-cert --tls-key"))
    return is_server;
  if (IsListed(flag, "--tls-ca --retry-for --allow-plaintext"))
    return is_server || spec.IsBehindHttp();
  if (IsListed(flag, "--api-key-file --requests-per-minute --request-timeout"))
    return spec.IsBehindHttp();
  if (IsTextSwitch(flag) || IsListed(flag, "--markup --glossary --keep"))
    return is_server || is_model;
  if (flag == "--command-timeout") return spec.kind == Kind::kCommand;
  if (flag == "--prompt") return spec.kind == Kind::kOpenAi;
  return !IsListed(flag, "--unk-word --system-version") || spec.IsOutside();
}

absl::Status CheckUsed(const std::vector<SystemSpec>& specs,
                       const SystemSpec& common) {
  const TextOptions& text = common.handling;
  if ((text.markup != Markup::kNone || !text.glossary.empty() ||
       !text.keep.empty()) &&
      std::ranges::all_of(specs, &SystemSpec::IsOutside)) {
    return Invalid(
        "--markup, --glossary and --keep need a --model or a --server; an "
        "outside system gets its text as it is");
  }
  return absl::OkStatus();
}

}  // namespace

void SystemFlags::AddTo(CLI::App& app, bool with_reports) {
  AddFlags(app, with_reports);
  AddConfigTables(app, "system", tables_);
}

void SystemFlags::AddFlags(CLI::App& app, bool with_reports) {
  app_ = &app;
  const auto add = std::bind_front(AddOrdered, std::ref(app));
  add("--model", "[LABEL=]DIR",
      "A model's folder or its name on the hub, run in this process");
  AddAdapterFlag(app)->group("System");
  add("--server", "[LABEL=]TARGET[#MODEL]", "A running tokendrop-server");
  add("--command", "'PROGRAM ARGS'",
      "A program that writes a line for each line it reads");
  AddHttpFlags(app);
  if (with_reports) {
    add("--report", "[LABEL=]FILE[#SYSTEM]",
        "A system from a saved JSON report");
    add("--label", "NAME", "Names the system before it");
    RefuseEmpty(add("--system-version", "TEXT",
                    "The version of the outside system before it, so that "
                    "--state is trusted"));
  }
  add("--unk-word", "TEXT", "How the outside system before it spells <unk>");
  app.add_option("--command-timeout", command_timeout_,
                 "Seconds of silence after which a --command has hung")
      ->group("System");
  for (CLI::Option* flag : {
           app.add_option("--device", engine_.device,
                          "For a --model: auto, cpu, cuda or cuda:N"),
           AddEnumFlag(app, "--precision", engine_.precision, kPrecisionNames,
                       "For a --model; int8 is for a CPU"),
           AddEnumFlag(app, "--backend", engine_.backend, kGpuBackendNames,
                       "For a --model on a GPU"),
           app.add_option("--threads", engine_.threads,
                          "For a --model; 0 is every usable core"),
       }) {
    flag->group("System");
  }
  AddTextFlags(app);
  RefuseEmpty(
      add("--token-file", "FILE", "The bearer token of the --server before it"))
      ->group("Connection");
  AddTransportFlags(app, connection_);
}

void SystemFlags::AddHttpFlags(CLI::App& app) {
  const auto add = [&app](const char* flag, const char* type,
                          const char* help) {
    RefuseEmpty(AddOrdered(app, flag, type, help));
  };
  add("--libretranslate", "[LABEL=]URL",
      "An engine with LibreTranslate's protocol");
  add("--openai", "[LABEL=]URL#MODEL", "Chat completions under this base URL");
  add("--api-key-file", "FILE", "The key of the engine before it");
  add("--requests-per-minute", "N",
      "The most for the engine before it, or for each");
  add("--prompt", "TEXT",
      "For --openai; may hold {source}, {target} and {text}");
  app.add_option("--request-timeout", request_timeout_,
                 "Seconds after which a call to an engine is tried again")
      ->group("System");
}

void SystemFlags::AddTextFlags(CLI::App& app) {
  AddTextSwitches(app);
  for (CLI::Option* flag : {
           AddEnumFlag(app, "--markup", text_.markup, kMarkupNames,
                       "The syntax of the text, whose codes are kept"),
           RefuseEmpty(AddFileFlag(
               app, "--glossary", glossary_,
               "On each line a source term, a tab, its translation")),
           app.add_option("--keep", text_.keep, "More text to copy unchanged")
               ->type_name("REGEX")
               ->default_str("")
               ->allow_extra_args(false),
       }) {
    flag->group("Text");
  }
}

absl::StatusOr<SystemSpec> SystemFlags::Common() const {
  TD_RETURN_IF_ERROR(
      CheckRange("--command-timeout", command_timeout_, 1e-3, 1e9));
  TD_RETURN_IF_ERROR(
      CheckRange("--request-timeout", request_timeout_, 1e-2, 1e6));
  SystemSpec spec{.command = {.timeout = command_timeout()},
                  .http = {.timeout = absl::Seconds(request_timeout_),
                           .retry_for = connection_.retry_for,
                           .tls_ca = connection_.tls_ca,
                           .allow_plaintext = connection_.allow_plaintext},
                  .connection = connection_,
                  .engine = engine_,
                  .handling = text_};
  if (!glossary_.empty()) {
    TD_ASSIGN_OR_RETURN(spec.handling.glossary, ReadGlossary(glossary_));
  }
  spec.has_text_flag = spec.handling != TextOptions();
  TD_RETURN_IF_ERROR(Validate(spec.handling));
  return spec;
}

absl::Status SystemFlags::AddNamed(SystemSpec common,
                                   std::vector<SystemSpec>& specs) const {
  TD_ASSIGN_OR_RETURN(const auto adapters, AdaptersOfEachModel(*app_));
  auto adapter = adapters.begin();
  const size_t before = specs.size();
  for (const auto& [flag, value] : OrderedFlags(*app_)) {
    const bool is_first = specs.size() == before;
    if (IsListed(flag, kSecretFlags)) continue;
    if (const std::optional<Kind> kind = KindNamedBy(flag)) {
      SystemSpec& spec = specs.emplace_back(common);
      spec.kind = *kind;
      spec.text = value;
      if (flag == "--model") spec.adapters = *adapter++;
    } else if (flag == "--system-version") {
      if (is_first || !specs.back().IsOutside())
        return Invalid(flag, " must come after a --command or an engine");
      specs.back().version = value;
    } else if (flag != "--label") {
      const bool is_for_later = is_first || IsForLater(flag, specs.back());
      if (!is_for_later && IsTextSwitch(flag) &&
          !AppliesTo(specs.back(), flag)) {
        Warn(absl::StrCat(
            flag,
            " does nothing to the system before it; write it after a --model "
            "or a --server, or before the first system"));
      }
      TD_RETURN_IF_ERROR(
          Apply(flag, value, is_for_later ? common : specs.back()));
    } else if (is_first) {
      return Invalid("--label must come after the system that it names");
    } else {
      specs.back().label = value;
    }
  }
  TD_RETURN_IF_ERROR(
      HandOut(Secret::kKey,
              SecretsOf(*app_, "--api-key-file",
                        {"--libretranslate", "--openai"}, before),
              specs));
  return HandOut(Secret::kToken,
                 SecretsOf(*app_, "--token-file", {"--server"}, before), specs);
}

// A table is read as a command line of its own, whose defaults are this one's
// flags for all systems.
absl::StatusOr<SystemSpec> SystemFlags::FromTable(
    const ConfigTable& table, const TextOptions& text) const {
  SystemFlags own = *this;
  own.text_ = text;
  own.glossary_.clear();
  CLI::App app;
  own.AddFlags(app, /*with_reports=*/true);
  TD_RETURN_IF_ERROR(ParseTable(table, app));
  const auto names_system = [](const auto& flag) {
    return KindNamedBy(flag.first).has_value();
  };
  if (std::ranges::count_if(OrderedFlags(app), names_system) != 1) {
    return Invalid(
        "it needs just one model, server, command, libretranslate, openai or "
        "report");
  }
  TD_ASSIGN_OR_RETURN(SystemSpec common, own.Common());
  for (const auto& [flag, value] : OrderedFlags(*app_)) {
    if (KindNamedBy(flag)) break;
    if (!IsListed(flag, kSecretFlags) && app.count(flag) == 0)
      TD_RETURN_IF_ERROR(Apply(flag, value, common));
  }
  std::vector<SystemSpec> specs;
  TD_RETURN_IF_ERROR(own.AddNamed(common, specs));
  for (const CLI::ConfigItem& item : table.items) {
    if (!AppliesTo(specs[0], "--" + item.name))
      return Invalid(item.name, " does not apply to this kind of system");
  }
  if (specs[0].kind == Kind::kReport &&
      app_->get_option_no_throw("--report") == nullptr)
    return Invalid("a report cannot translate");
  return specs[0];
}

absl::StatusOr<std::vector<SystemSpec>> SystemFlags::Specs() const {
  TD_ASSIGN_OR_RETURN(const SystemSpec common, Common());
  std::vector<SystemSpec> specs;
  for (const ConfigTable& table : tables_) {
    TD_ASSIGN_OR_RETURN(specs.emplace_back(),
                        About(absl::StrCat("the [[system]] table in line ",
                                           table.line, " of the --config file"),
                              FromTable(table, common.handling)));
  }
  TD_RETURN_IF_ERROR(AddNamed(common, specs));
  if (specs.empty()) {
    return Invalid("name a system with --model, --server or --command");
  }
  TD_RETURN_IF_ERROR(CheckUsed(specs, common));
  if (!InOrder(*app_, {"--device", "--precision", "--backend", "--threads"})
           .empty() &&
      std::ranges::count(specs, Kind::kModel, &SystemSpec::kind) == 0) {
    Warn(
        "--device, --precision, --backend and --threads apply only to a "
        "--model, and are ignored");
  }
  return specs;
}

}  // namespace tokendrop
