#include "client/cli/system_flags.h"

#include <map>
#include <string>
#include <utility>

#include "absl/strings/numbers.h"
#include "core/cli/model_flags.h"
#include "core/cli/read_flags.h"
#include "core/input/word_pairs.h"
#include "core/os/progress.h"
#include "core/text/tokens.h"

namespace tokendrop {
namespace {

using Kind = SystemSpec::Kind;

constexpr std::string_view kTextFlags =
    "--no-split --no-repair --no-protect --raw";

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
    spec.command.unknown_word = spec.engine.unknown_word = value;
    spec.has_unknown_word = true;
  } else if (flag == "--api-key-file") {
    spec.engine.api_key_file = value;
  } else if (flag == "--prompt") {
    spec.engine.prompt = value;
  } else if (flag == "--requests-per-minute") {
    double& rate = spec.engine.requests_per_minute;
    if (!absl::SimpleAtod(value, &rate))
      return Invalid(flag, " needs a number, got '", value, "'");
    return CheckRange(flag, rate, 0.01, 1e9);
  } else if (bool on = false; absl::SimpleAtob(value, &on) && on) {
    spec.has_text_flag = true;
    if (flag == "--raw" || flag == "--no-split") spec.split_sentences = false;
    if (flag == "--raw" || flag == "--no-repair") spec.handling.repair = false;
    if (flag == "--raw" || flag == "--no-protect")
      spec.handling.protect = false;
  }
  return absl::OkStatus();
}

// A flag for outside systems that `last` cannot use is for those that follow.
bool IsForLater(const std::string& flag, const SystemSpec& last) {
  if (flag == "--unk-word") return !last.IsOutside();
  if (flag == "--prompt") return last.kind != Kind::kOpenAi;
  return !IsListed(flag, kTextFlags) && !last.IsEngine();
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

void AddConnectionFlags(CLI::App& app, ConnectionOptions& options) {
  CLI::Option* certificate = AddFileFlag(
      app, "--tls-cert", options.tls_certificate, "Client certificate, in PEM");
  CLI::Option* key =
      AddFileFlag(app, "--tls-key", options.tls_key, "Its private key");
  for (CLI::Option* flag : {
           certificate->needs(key),
           key->needs(certificate),
           app.add_flag("--tls", options.tls,
                        "Use TLS, trusting the system's authorities"),
           AddFileFlag(app, "--tls-ca", options.tls_ca,
                       "Use TLS, trusting this authority"),
           AddFileFlag(app, "--token-file", options.token_file,
                       "Send this bearer token"),
           app.add_option_function<double>(
                  "--retry-for",
                  [&options](double s) {
                    options.retry_for = absl::Seconds(s);
                  },
                  "Seconds to wait for a server that went away")
               ->default_str(
                   absl::StrCat(absl::ToDoubleSeconds(options.retry_for))),
       }) {
    RefuseEmpty(flag)->group("Connection");
  }
}

void SystemFlags::AddTo(CLI::App& app, bool with_reports) {
  app_ = &app;
  const auto add = std::bind_front(AddOrdered, std::ref(app));
  add("--model", "[LABEL=]DIR",
      "A checkpoint or published model, served privately");
  AddAdapterFlag(app)->group("System");
  add("--server", "[LABEL=]TARGET[#MODEL]", "A running tokendrop-server");
  add("--command", "'PROGRAM ARGS'",
      "A program that writes a line for each line it reads");
  AddEngineFlags(app);
  if (with_reports) {
    add("--report", "[LABEL=]FILE[#SYSTEM]",
        "A system from a saved JSON report");
    add("--label", "NAME", "Names the system before it");
  }
  add("--unk-word", "TEXT", "How the outside system before it spells <unk>");
  app.add_option("--command-timeout", command_timeout_,
                 "Seconds of silence after which a --command has hung")
      ->group("System");
  for (const std::string flag :
       {"--device", "--precision", "--backend", "--threads"}) {
    app.add_option_function<std::string>(
           flag,
           [this, flag](const std::string& value) {
             options_.server_flags.push_back(absl::StrCat(flag, "=", value));
           },
           "For the server of a --model")
        ->group("System");
  }
  AddTextFlags(app);
  AddConnectionFlags(app, options_.connection);
}

void SystemFlags::AddEngineFlags(CLI::App& app) {
  const auto add = [&app](const char* flag, const char* type,
                          const char* help) {
    RefuseEmpty(AddOrdered(app, flag, type, help));
  };
  add("--libretranslate", "[LABEL=]URL",
      "An engine with LibreTranslate's protocol");
  add("--openai", "[LABEL=]URL#MODEL", "Chat completions under this base URL");
  add("--api-key-file", "FILE", "The key of the engine before it, or of all");
  add("--requests-per-minute", "N",
      "The most for the engine before it, or for each");
  add("--prompt", "TEXT",
      "For --openai; may hold {source}, {target} and {text}");
  app.add_option("--request-timeout", request_timeout_,
                 "Seconds after which a call to an engine is tried again")
      ->group("System");
}

void SystemFlags::AddTextFlags(CLI::App& app) {
  const auto add = [&app](const char* flag, const char* help) {
    return app.add_flag(flag)->description(help)->multi_option_policy(
        CLI::MultiOptionPolicy::TakeAll);
  };
  for (CLI::Option* flag : {
           add("--no-split", "Take each line as one sentence"),
           add("--no-repair",
               "Leave case, punctuation and odd letters as typed"),
           add("--no-protect",
               "Send placeholders, URLs and the like to the model"),
           add("--raw",
               "These three; each holds for the system before it, or for all"),
           AddEnumFlag(app, "--markup", text_.markup, kMarkupNames,
                       "The text holds tags and entities"),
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
                  .engine = {.timeout = absl::Seconds(request_timeout_),
                             .retry_for = options_.connection.retry_for,
                             .tls_ca = options_.connection.tls_ca},
                  .handling = text_};
  if (!glossary_.empty()) {
    TD_ASSIGN_OR_RETURN(spec.handling.glossary, ReadGlossary(glossary_));
  }
  spec.has_text_flag = spec.handling != TextOptions();
  TD_RETURN_IF_ERROR(Validate(spec.handling));
  return spec;
}

absl::StatusOr<std::vector<SystemSpec>> SystemFlags::Specs() const {
  const std::map<std::string, Kind> kinds = {
      {"--report", Kind::kReport},
      {"--server", Kind::kServer},
      {"--model", Kind::kModel},
      {"--command", Kind::kCommand},
      {"--libretranslate", Kind::kLibreTranslate},
      {"--openai", Kind::kOpenAi}};
  TD_ASSIGN_OR_RETURN(const auto adapters, AdaptersOfEachModel(*app_));
  auto adapter = adapters.begin();
  TD_ASSIGN_OR_RETURN(SystemSpec common, Common());
  std::vector<SystemSpec> specs;
  for (const auto& [flag, value] : InOrder(
           *app_, {"--no-split", "--no-repair", "--no-protect", "--raw",
                   "--api-key-file", "--requests-per-minute", "--prompt",
                   "--report", "--server", "--model", "--command",
                   "--libretranslate", "--openai", "--label", "--unk-word"})) {
    if (kinds.contains(flag)) {
      SystemSpec& spec = specs.emplace_back(common);
      spec.kind = kinds.at(flag);
      spec.text = value;
      if (flag == "--model") spec.adapters = *adapter++;
    } else if (flag != "--label") {
      const bool is_for_later = specs.empty() || IsForLater(flag, specs.back());
      if (!is_for_later && IsListed(flag, kTextFlags) &&
          (specs.back().IsOutside() || specs.back().kind == Kind::kReport)) {
        Warn(absl::StrCat(
            flag,
            " does nothing to the system before it; write it after a --model "
            "or a --server, or before the first system"));
      }
      TD_RETURN_IF_ERROR(
          Apply(flag, value, is_for_later ? common : specs.back()));
    } else if (specs.empty()) {
      return Invalid("--label must come after the system that it names");
    } else {
      specs.back().label = value;
    }
  }
  if (specs.empty()) {
    return Invalid("name a system with --model, --server or --command");
  }
  TD_RETURN_IF_ERROR(CheckUsed(specs, common));
  if (!options_.server_flags.empty() &&
      std::ranges::count(specs, Kind::kModel, &SystemSpec::kind) == 0) {
    Warn(
        "--device, --precision, --backend and --threads apply only to a "
        "--model, and are ignored");
  }
  return specs;
}

}  // namespace tokendrop
