#include "client/systems/system.h"

#include <utility>

#include "absl/strings/str_split.h"
#include "core/os/labelled_path.h"
#include "core/unicode.h"

namespace tokendrop {
namespace {

// Leaves `system` with one direction, and the languages and hash of that.
absl::Status Direct(const Direction& wanted, System& system) {
  ModelInfo& info = system.info;
  if (info.directions.empty()) return absl::OkStatus();
  TD_ASSIGN_OR_RETURN(
      system.direction,
      ChooseDirection(info.directions, wanted,
                      {info.source_language, info.target_language}));
  info.source_language = system.direction.source;
  info.target_language = system.direction.target;
  info.hash = HashIn(system.direction, info.hash);
  return absl::OkStatus();
}

absl::Status Connect(const std::string& target, const std::string& model,
                     const ConnectionOptions& options, System& system) {
  TD_ASSIGN_OR_RETURN(const auto connection, Connection::Open(target, options));
  absl::StatusOr<ModelInfo> info = connection->FindModel(model);
  if (!info.ok()) {
    return {info.status().code(),
            absl::StrCat(info.status().message(), " (--server TARGET#MODEL)")};
  }
  system.info = *info;
  system.icu_version = connection->info().icu_version;
  system.variant_bytes = connection->info().variant_bytes;
  system.translator =
      std::make_unique<RemoteTranslator>(connection, info->name);
  system.count = [connection, model = *info](
                     const Chunk& chunk, const EvalOptions& eval,
                     bool keep_texts, const CallContext& call) {
    return connection->NoisyEval(model, chunk, eval, keep_texts, call);
  };
  return absl::OkStatus();
}

absl::Status OpenCommand(const SystemSpec& spec, System& system) {
  TD_ASSIGN_OR_RETURN(auto command,
                      CommandTranslator::Create(spec.text, spec.command));
  system.info = {.name = command->name(), .hash = command->hash()};
  system.icu_version = IcuVersion();
  system.count =
      std::bind_front(CountChunk, Subject{.translator = command.get()});
  system.translator = std::move(command);
  system.is_command = true;
  return absl::OkStatus();
}

}  // namespace

ReadOptions WithLanguageHints(ReadOptions options, const ModelInfo& model) {
  options.columns.Hint(model.source_language, model.target_language);
  return options;
}

absl::StatusOr<System> OpenSystem(const SystemSpec& spec,
                                  const SystemOptions& options,
                                  const ReadOptions& languages) {
  System system;
  Labelled given = SplitLabel(spec.text);
  if (spec.kind == SystemSpec::Kind::kCommand) {
    given.label.clear();  // "NAME=value" in a command is no label.
    TD_RETURN_IF_ERROR(OpenCommand(spec, system));
  } else if (spec.kind == SystemSpec::Kind::kModel) {
    std::vector<std::string> flags = options.server_flags;
    if (!spec.adapter.empty()) flags.push_back("--adapter=" + spec.adapter);
    TD_ASSIGN_OR_RETURN(system.server, StartPrivateServer(given.value, flags));
    // Nothing would start it again, so a retry cannot help.
    TD_RETURN_IF_ERROR(Connect(system.server.target, "",
                               {.retry_for = absl::ZeroDuration()}, system));
    system.info.name = BaseName(given.value);
    if (!spec.adapter.empty()) system.info.name += "+" + BaseName(spec.adapter);
  } else {
    const std::pair<std::string, std::string> parts =
        absl::StrSplit(given.value, absl::MaxSplits('#', 1));
    TD_RETURN_IF_ERROR(
        Connect(parts.first, parts.second, options.connection, system));
  }
  if (!given.label.empty()) system.info.name = given.label;
  if (!spec.label.empty()) system.info.name = spec.label;
  const ColumnWishes& wishes = languages.columns;
  TD_RETURN_IF_ERROR(
      About(system.info.name,
            Direct({wishes.source_language, wishes.target_language}, system)));
  return system;
}

}  // namespace tokendrop
