#include "client/systems/open_system.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_split.h"
#include "api/model_names.h"
#include "base/os/labelled_path.h"
#include "engine/engine.h"
#include "eval/render/report_json.h"
#include "flags/hub/locate.h"

namespace tokendrop {
namespace {

// "place#name", where the name may be left out.
std::pair<std::string, std::string> SplitName(const std::string& value) {
  return absl::StrSplit(value, absl::MaxSplits('#', 1));
}

absl::StatusOr<System> OpenModel(const SystemSpec& spec,
                                 const std::string& folder, std::string label,
                                 const Direction& wanted, Observer& observer) {
  if (label.empty()) {
    label = BaseName(folder);
    for (const std::string& adapter : spec.adapters)
      label += "+" + BaseName(adapter);
  }
  EngineOptions options = spec.engine;
  options.observer = &observer;
  // Only the adapter for that direction is loaded.
  options.one_direction =
      !spec.adapters.empty() && wanted.source != kAutoLanguage;
  if (options.one_direction) options.direction = wanted;
  TD_ASSIGN_OR_RETURN(const auto located,
                      LocateAll<ModelSpec>({{folder, label, spec.adapters}}));
  TD_ASSIGN_OR_RETURN(const auto engine, Engine::Open(located, options));
  TD_ASSIGN_OR_RETURN(const ModelHandle model, engine->Find("", wanted));
  TD_ASSIGN_OR_RETURN(System system,
                      About(label, model.AsSystem(wanted, spec.handling)));
  system.info.name = label;
  return system;
}

absl::StatusOr<System> Connect(const SystemSpec& spec, const std::string& value,
                               const std::string& label,
                               const Direction& wanted) {
  const auto [target, name] = SplitName(value);
  TD_ASSIGN_OR_RETURN(const auto connection,
                      Connection::Open(target, spec.connection));
  const absl::StatusOr<ModelInfo> model = connection->FindModel(name, wanted);
  if (!model.ok()) {
    return absl::Status(
        model.status().code(),
        absl::StrCat(model.status().message(), " (--server TARGET#MODEL)"));
  }
  // Under auto, the server chooses a model for each text.
  const std::string asked = wanted.source == kAutoLanguage ? name : model->name;
  System system{.info = *model,
                .handling = spec.handling,
                .translator = std::make_shared<RemoteTranslator>(
                    connection, asked, model->hash),
                .count_elsewhere =
                    std::bind_front(&Connection::NoisyEval, connection, *model),
                .icu_version = connection->info().icu_version,
                .text_version = connection->info().text_version,
                .server_variant_bytes = connection->info().variant_bytes};
  TD_RETURN_IF_ERROR(
      About(label.empty() ? model->name : label, system.Direct(wanted)));
  return system;
}

absl::StatusOr<System> OpenCommand(const SystemSpec& spec) {
  TD_ASSIGN_OR_RETURN(const std::shared_ptr<CommandTranslator> command,
                      CommandTranslator::Create(spec.text, spec.command));
  System system = System::Outside(
      {.name = command->name(), .hash = command->hash()}, command);
  // It may take minutes to load its model, so it gets much at a time.
  system.lines_a_call = 100'000;
  system.inputs_a_chunk = 400'000;
  system.calls_at_once = 1;
  return system;
}

absl::StatusOr<System> OpenHttp(const SystemSpec& spec,
                                const std::string& value,
                                const Direction& direction) {
  const auto [url, model] = SplitName(value);
  const bool is_chat = spec.kind == SystemSpec::Kind::kOpenAi;
  TD_ASSIGN_OR_RETURN(Protocol protocol,
                      is_chat ? ChatProtocol(model, spec.http.prompt, direction)
                              : LibreTranslateProtocol(direction));
  const size_t texts_a_call = protocol.texts_a_call;
  HttpOptions options = spec.http;
  options.version = spec.version;
  TD_ASSIGN_OR_RETURN(
      const std::shared_ptr<HttpTranslator> http,
      HttpTranslator::Create(url, std::move(protocol), std::move(options)));
  System system = System::Outside({.name = is_chat ? model : "libretranslate",
                                   .hash = http->hash(),
                                   .source_language = direction.source,
                                   .target_language = direction.target},
                                  http);
  system.lines_a_call = 4 * texts_a_call;
  system.inputs_a_chunk = 400;
  system.journal = http;
  system.answers_cut_off =
      std::bind_front(&HttpTranslator::answers_cut_off, http);
  return system;
}

absl::StatusOr<System> OpenReport(const std::string& value) {
  const auto [path, name] = SplitName(value);
  TD_ASSIGN_OR_RETURN(Evaluation report, LoadReport(path));
  const std::string names = ListNames(report.systems);
  std::erase_if(report.systems, [&name](const SystemCounts& system) {
    return !name.empty() && system.name != name;
  });
  if (report.systems.size() != 1) {
    return Invalid(path, " has the systems ", names,
                   "; choose one with --report ", path, "#SYSTEM");
  }
  System system{.info = {.name = report.systems[0].name}};
  system.saved = std::move(report);
  return system;
}

}  // namespace

absl::Status CheckSearchIsUsed(const SearchOptions& search,
                               absl::Span<const SystemSpec> specs) {
  if (SetsOnlyBeam(search) ||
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
                                  const Direction& wanted, Observer& observer) {
  using enum SystemSpec::Kind;
  // "NAME=value" in a command is no label.
  auto [label, value] =
      spec.kind == kCommand ? Labelled() : SplitLabel(spec.text);
  if (!spec.label.empty()) label = spec.label;
  if (spec.kind != kCommand &&
      (spec.kind == kModel ? value : SplitName(value).first).empty()) {
    return Invalid("the system '", spec.text, "' names no ",
                   spec.kind == kModel    ? "folder"
                   : spec.kind == kReport ? "file"
                                          : "address");
  }
  absl::StatusOr<System> system;
  if (spec.kind == kModel)
    system = OpenModel(spec, value, label, wanted, observer);
  if (spec.kind == kServer) system = Connect(spec, value, label, wanted);
  if (spec.kind == kCommand) system = OpenCommand(spec);
  if (spec.kind == kReport) system = OpenReport(value);
  if (spec.IsBehindHttp()) system = OpenHttp(spec, value, wanted);
  if (!system.ok()) return system;
  if (!label.empty()) system->info.name = label;
  system->version = spec.version;
  system->may_turn_raw = !system->is_outside && !spec.has_text_flag;
  return system;
}

}  // namespace tokendrop
