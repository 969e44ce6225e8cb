#include "flags/command_line.h"

#include <exception>
#include <new>

#include "absl/strings/cord.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "base/os/file_claims.h"
#include "base/status.h"
#include "flags/config_file.h"
#include "flags/console/advice.h"
#include "flags/console/progress.h"
#include "flags/file_flags.h"

namespace tokendrop {
namespace {

constexpr std::string_view kGatePayload = "tokendrop/gate";

int ExitCode(const absl::Status& status) {
  if (status.GetPayload(kGatePayload).has_value()) return 3;
  switch (status.code()) {
    case absl::StatusCode::kOk:
      return 0;
    case absl::StatusCode::kInvalidArgument:
    case absl::StatusCode::kNotFound:
    case absl::StatusCode::kFailedPrecondition:
      return 2;
    default:
      return 1;
  }
}

// CLI11 would read an empty number as 0, or as no value at all.
void RefuseEmptyNumbers(CLI::App& app) {
  for (CLI::Option* flag : app.get_options()) {
    const std::string type = flag->get_type_name();
    if (type.starts_with("INT") || type.starts_with("UINT") ||
        type.starts_with("FLOAT")) {
      RefuseEmpty(flag);
    }
  }
  for (CLI::App* command : app.get_subcommands({}))
    RefuseEmptyNumbers(*command);
}

}  // namespace

absl::Status ParseAndRun(const char* name, int argc, char** argv,
                         Definition define) {
  CLI::App app("", name);
  app.fallthrough();  // So that --config may follow a subcommand.
  app.option_defaults()->always_capture_default();
  app.get_formatter()->enable_footer_formatting(false);
  app.set_version_flag("--version", absl::StrCat(name, " ", TOKENDROP_VERSION));
  // It may hold the guards.
  RefuseEmpty(app.set_config("--config", "", "Read flags from a TOML file"))
      ->type_name("FILE");
  app.config_formatter(NewConfigReader(app));
  app.allow_config_extras(CLI::config_extras_mode::error);
  const Action action = define(app);
  RefuseEmptyNumbers(app);
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return absl::OkStatus();
  } catch (const CLI::ConfigError& error) {
    return Invalid(
        app.get_config_ptr()->as<std::string>(), ": ",
        absl::StrReplaceAll(error.what(), {{"INI was not able to parse",
                                            "no flag or section is named"}}));
  } catch (const CLI::ParseError& error) {
    return Invalid(absl::StripPrefix(error.what(), absl::StrCat(name, ": ")),
                   " (see --help)");
  }
  BeginClaims();
  TD_RETURN_IF_ERROR(ClaimFilesOfFlags(app));
  return action();
}

CLI::Option* RefuseEmpty(CLI::Option* flag) {
  return flag->check([](const std::string& value) {
    // The second is how CLI11 passes on a config file's empty list.
    return value.empty() || value == "{}"
               ? "the value is empty; give one, or leave the flag out"
               : "";
  });
}

absl::Status GateNotMet(std::string_view message) {
  absl::Status status = absl::OutOfRangeError(message);
  status.SetPayload(kGatePayload, absl::Cord());
  return status;
}

int RunProgram(const char* name, int argc, char** argv,
               Definition define) noexcept {
  absl::Status status;
  try {
    status = ParseAndRun(name, argc, argv, define);
  } catch (const std::bad_alloc&) {
    status = absl::ResourceExhaustedError("out of memory");
  } catch (const std::exception& error) {
    status = absl::InternalError(error.what());
  }
  if (!status.ok()) Note(absl::StrCat(name, ": ", MessageWithAdvice(status)));
  return ExitCode(status);
}

}  // namespace tokendrop
