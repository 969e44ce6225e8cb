#include "client/systems/private_server.h"

#include <filesystem>
#include <random>

#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "absl/time/clock.h"
#include "base/status.h"
#include "base/unicode.h"

namespace tokendrop {
namespace {

constexpr const char* kServer = "tokendrop-server";

absl::StatusOr<std::string> FindServer() {
  std::error_code error;
  const auto self = std::filesystem::read_symlink("/proc/self/exe", error);
  absl::StatusOr<std::string> beside =
      FindProgram(self.parent_path() / kServer);
  return beside.ok() ? beside : FindProgram(kServer);
}

// For a server that has closed its `output`.
absl::Status WhyItStopped(const ChildProcess& server, std::string_view output) {
  while (!server.Poll()) absl::SleepFor(absl::Milliseconds(1));
  const int code = server.Poll().value_or(1);
  output = TrimBlank(output);
  std::string_view last_line = output.substr(output.rfind('\n') + 1);
  if (!absl::ConsumePrefix(&last_line, absl::StrCat(kServer, ": "))) {
    return absl::InternalError(
        absl::StrCat(kServer, " ", DescribeExit(code), ": ", last_line));
  }
  return code == 2 ? Invalid(last_line) : absl::InternalError(last_line);
}

}  // namespace

std::vector<std::string> AdapterFlags(const std::vector<std::string>& adapters,
                                      const Direction& wanted) {
  if (adapters.empty()) return {};
  std::vector<std::string> flags = {"--one-direction"};
  for (const std::string& adapter : adapters)
    flags.push_back("--adapter=" + adapter);
  if (!wanted.source.empty()) flags.push_back("--source-lang=" + wanted.source);
  if (!wanted.target.empty()) flags.push_back("--target-lang=" + wanted.target);
  return flags;
}

absl::StatusOr<PrivateServer> StartPrivateServer(
    const std::string& folder, const std::vector<std::string>& flags) {
  // An abstract socket takes no port, and leaves no file behind after a kill.
  std::random_device entropy;
  PrivateServer server{.target = absl::StrCat("unix-abstract:tokendrop-",
                                              entropy(), "-", entropy())};
  TD_ASSIGN_OR_RETURN(const std::string program, FindServer());
  std::vector<std::string> arguments = {program, "--model=model=" + folder,
                                        "--listen", server.target,
                                        "--no-request-log"};
  arguments.insert(arguments.end(), flags.begin(), flags.end());
  TD_ASSIGN_OR_RETURN(server.process,
                      ChildProcess::Start(arguments, /*capture_errors=*/true));
  for (std::string output;
       !absl::StrContains(output, "listening on " + server.target + "\n");) {
    TD_ASSIGN_OR_RETURN(const bool more, ReadSome(server.process->output(),
                                                  kServer, 4096, output));
    if (!more) return WhyItStopped(*server.process, output);
  }
  return server;
}

}  // namespace tokendrop
