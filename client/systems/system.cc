#include "client/systems/system.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "absl/strings/str_split.h"
#include "base/os/labelled_path.h"
#include "base/unicode.h"

namespace tokendrop {
namespace {

// Leaves `system` with one direction, and the languages and hash of that.
absl::Status Direct(const Direction& wanted, System& system) {
  ModelInfo& info = system.info;
  if (system.is_outside) return absl::OkStatus();
  const ModelLanguages languages = info.Languages();
  TD_ASSIGN_OR_RETURN(system.direction, languages.Choose(wanted));
  info.source_language = system.direction.source;
  if (!system.direction.target.empty())
    info.target_language = system.direction.target;
  info.hash = languages.HashFor(system.direction, info.hash);
  return absl::OkStatus();
}

absl::Status Connect(const std::string& target, const std::string& model,
                     const Direction& wanted, const ConnectionOptions& options,
                     System& system) {
  TD_ASSIGN_OR_RETURN(const auto connection, Connection::Open(target, options));
  absl::StatusOr<ModelInfo> info = connection->FindModel(model, wanted);
  if (!info.ok()) {
    return {info.status().code(),
            absl::StrCat(info.status().message(), " (--server TARGET#MODEL)")};
  }
  system.info = *info;
  system.icu_version = connection->info().icu_version;
  system.variant_bytes = connection->info().variant_bytes;
  system.translator =
      std::make_unique<RemoteTranslator>(connection, info->name, info->hash);
  system.count = [connection, model = *info](
                     const Chunk& chunk, const EvalOptions& eval,
                     bool keep_texts, const CallContext& call) {
    return connection->NoisyEval(model, chunk, eval, keep_texts, call);
  };
  return absl::OkStatus();
}

void SetOutside(std::unique_ptr<Translator> translator, System& system) {
  system.icu_version = IcuVersion();
  system.count =
      std::bind_front(CountChunk, Subject{.translator = translator.get()});
  system.translator = std::move(translator);
  system.is_outside = true;
  system.MakeRaw();
}

absl::Status OpenCommand(const SystemSpec& spec, System& system) {
  TD_ASSIGN_OR_RETURN(auto command,
                      CommandTranslator::Create(spec.text, spec.command));
  system.info = {.name = command->name(), .hash = command->hash()};
  SetOutside(std::move(command), system);
  // It may take minutes to load its model, so it gets much at a time.
  system.lines_a_call = 100'000;
  system.inputs_a_chunk = 400'000;
  system.calls_at_once = 1;
  return absl::OkStatus();
}

absl::Status OpenHttp(const SystemSpec& spec, const std::string& value,
                      const Direction& direction, System& system) {
  const std::pair<std::string, std::string> parts =
      absl::StrSplit(value, absl::MaxSplits('#', 1));
  const bool is_chat = spec.kind == SystemSpec::Kind::kOpenAi;
  TD_ASSIGN_OR_RETURN(
      Protocol protocol,
      is_chat ? ChatProtocol(parts.second, spec.http.prompt, direction)
              : LibreTranslateProtocol(direction));
  system.lines_a_call = 4 * protocol.texts_a_call;
  system.inputs_a_chunk = 400;
  TD_ASSIGN_OR_RETURN(
      auto engine,
      HttpTranslator::Create(parts.first, std::move(protocol), spec.http));
  system.info = {.name = is_chat ? parts.second : "libretranslate",
                 .hash = engine->hash(),
                 .source_language = direction.source,
                 .target_language = direction.target};
  system.has_answered =
      std::bind_front(&HttpTranslator::HasAnswered, engine.get());
  system.answers_cut_off =
      std::bind_front(&HttpTranslator::answers_cut_off, engine.get());
  SetOutside(std::move(engine), system);
  return absl::OkStatus();
}

}  // namespace

EvalOptions System::Own(EvalOptions options) const {
  options.translate.direction = direction;
  options.translate.text = handling;
  return options;
}

SystemSettings System::Settings() const {
  SystemSettings settings = SystemSettings::Of(handling);
  settings.is_ours = !is_outside;
  return settings;
}

absl::Status CheckSearchIsUsed(const SearchOptions& search,
                               absl::Span<const SystemSpec> specs) {
  if (search == SearchOptions{.beam = search.beam} ||
      !std::ranges::all_of(specs, &SystemSpec::IsOutside))
    return absl::OkStatus();
  return Invalid(
      "a --command or an engine gives no scores and does its own search; put "
      "search options into its command line");
}

ReadOptions WithLanguageHints(ReadOptions options, const ModelInfo& model) {
  options.columns.Hint(model.source_language, model.target_language);
  return options;
}

absl::StatusOr<System> OpenSystem(const SystemSpec& spec,
                                  const ReadOptions& languages) {
  System system{.handling = spec.handling};
  const Direction wanted{languages.columns.source_language,
                         languages.columns.target_language};
  Labelled given = SplitLabel(spec.text);
  if (spec.kind == SystemSpec::Kind::kCommand) {
    given.label.clear();  // "NAME=value" in a command is no label.
    TD_RETURN_IF_ERROR(OpenCommand(spec, system));
  } else if (spec.IsBehindHttp()) {
    TD_RETURN_IF_ERROR(OpenHttp(spec, given.value, wanted, system));
  } else if (spec.kind == SystemSpec::Kind::kModel) {
    std::vector<std::string> flags = spec.server_flags;
    std::ranges::move(AdapterFlags(spec.adapters, wanted),
                      std::back_inserter(flags));
    TD_ASSIGN_OR_RETURN(system.server, StartPrivateServer(given.value, flags));
    // Nothing would start it again, so a retry cannot help.
    TD_RETURN_IF_ERROR(Connect(system.server.target, "", wanted,
                               {.retry_for = absl::ZeroDuration()}, system));
    system.info.name = BaseName(given.value);
    for (const std::string& adapter : spec.adapters)
      system.info.name += "+" + BaseName(adapter);
  } else {
    const std::pair<std::string, std::string> parts =
        absl::StrSplit(given.value, absl::MaxSplits('#', 1));
    TD_RETURN_IF_ERROR(
        Connect(parts.first, parts.second, wanted, spec.connection, system));
  }
  if (!given.label.empty()) system.info.name = given.label;
  if (!spec.label.empty()) system.info.name = spec.label;
  TD_RETURN_IF_ERROR(About(system.info.name, Direct(wanted, system)));
  return system;
}

}  // namespace tokendrop
