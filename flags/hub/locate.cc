#include "flags/hub/locate.h"

#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <optional>
#include <string_view>
#include <system_error>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/os/child_process.h"
#include "base/os/files.h"

namespace tokendrop {
namespace {

constexpr std::array<std::string_view, 4> kPublishers = {
    "facebook", "google", "google-t5", "Helsinki-NLP"};

bool IsHubName(std::string_view model) {
  if (model.starts_with("hf://")) return true;
  const std::vector<std::string_view> parts = absl::StrSplit(model, '/');
  return parts.size() == 2 && !parts[1].empty() &&
         std::ranges::count(kPublishers, parts[0]) > 0;
}

struct Ending {
  int code = 0;
  std::string output;
};

absl::StatusOr<Ending> AwaitEnd(ChildProcess& child, const CallContext& call) {
  Ending ending;
  for (bool is_open = true;;) {
    TD_RETURN_IF_ERROR(call.Check());
    const std::optional<int> code = child.Poll();
    pollfd pipe{.fd = is_open ? child.output().get() : -1, .events = POLLIN};
    if (poll(&pipe, 1, is_open ? 50 : 1) > 0) {
      TD_ASSIGN_OR_RETURN(
          is_open, ReadSome(child.output(), "pull.py", 4096, ending.output));
    } else if (code) {
      ending.code = *code;
      return ending;
    }
  }
}

}  // namespace

Installation Installation::OfThisProgram() {
  std::error_code error;
  const std::string prefix =
      std::filesystem::read_symlink("/proc/self/exe", error)
          .parent_path()
          .parent_path();
  // NOLINTNEXTLINE(concurrency-mt-unsafe): nothing sets variables.
  const char* python = std::getenv("TOKENDROP_PYTHON");
  return {.prefix = prefix,
          .python = python != nullptr
                        ? python
                        : JoinPath(prefix, "lib/tokendrop/bin/python3")};
}

absl::StatusOr<std::string> Pull(const std::vector<std::string>& arguments,
                                 const Installation& own,
                                 const CallContext& call) {
  if (access(own.python.c_str(), X_OK) != 0) {
    return absl::FailedPreconditionError(absl::StrCat(
        "a download needs Python with huggingface_hub, and there is none at '",
        own.python, "'; set TOKENDROP_PYTHON to the path of one"));
  }
  std::vector<std::string> words = {
      own.python, "-P", JoinPath(own.prefix, "share/tokendrop/pull.py"),
      "--errors-to-stdout"};
  words.insert(words.end(), arguments.begin(), arguments.end());
  TD_ASSIGN_OR_RETURN(const auto child, ChildProcess::Start(words));
  TD_ASSIGN_OR_RETURN(const Ending ending, AwaitEnd(*child, call));
  std::string line(absl::StripSuffix(ending.output, "\n"));
  if (line.empty()) {
    return absl::InternalError(absl::StrCat(own.python, " could not run ",
                                            words[2], ", and ended with ",
                                            ending.code));
  }
  // A host program that ignores SIGCHLD loses the code, which then reads 127.
  if (ending.code == 0 || (ending.code == 127 && PathExists(line))) return line;
  return ending.code == 2 ? absl::NotFoundError(line)
                          : absl::UnavailableError(line);
}

absl::StatusOr<std::string> LocateModel(const std::string& model,
                                        const Installation& own,
                                        const CallContext& call) {
  if (PathExists(model) || !IsHubName(model)) return model;
  return Pull({"--unless-cached", model}, own, call);
}

std::string LocateAdapter(const std::string& adapter, const Installation& own) {
  if (adapter.empty() || absl::StrContains(adapter, '/') || PathExists(adapter))
    return adapter;
  const std::string bundled =
      absl::StrCat(own.prefix, "/share/tokendrop/adapters/", adapter);
  return PathExists(bundled) ? bundled : adapter;
}

}  // namespace tokendrop
