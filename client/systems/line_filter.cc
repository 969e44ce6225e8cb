#include "client/systems/line_filter.h"

#include <poll.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/time/clock.h"
#include "base/os/child_process.h"
#include "base/os/labelled_path.h"
#include "base/status.h"
#include "base/unicode.h"
#include "client/http/broken_pipe.h"
#include "client/systems/command_words.h"

namespace tokendrop {
namespace {

template <typename... Parts>
absl::Status Failed(const Parts&... parts) {
  return absl::AbortedError(absl::StrCat("the command ", parts...));
}

// Writes what fits, and closes `pipe` after the last byte or if the reader has
// gone.
void Feed(Descriptor& pipe, std::string_view& input) {
  const BrokenPipeGuard guard;
  const ssize_t written = write(pipe.get(), input.data(), input.size());
  const bool gone = written < 0 && errno == EPIPE;
  if (written > 0) input.remove_prefix(written);
  if (gone || input.empty()) pipe = Descriptor();
}

}  // namespace

absl::StatusOr<LineFilter> LineFilter::Create(std::string_view command,
                                              absl::Duration timeout) {
  LineFilter filter;
  TD_ASSIGN_OR_RETURN(filter.arguments_, SplitCommand(command));
  std::string& program = filter.arguments_[0];
  filter.name_ = BaseName(program);
  TD_ASSIGN_OR_RETURN(program, FindProgram(program));
  filter.timeout_ = timeout;
  return filter;
}

absl::StatusOr<std::string> LineFilter::Run(std::string_view input,
                                            const CallContext& call) const {
  const size_t most_output = 100 * input.size() + (1 << 20);
  TD_ASSIGN_OR_RETURN(const auto child, ChildProcess::Start(arguments_));
  std::string output;
  bool reading = true;
  for (absl::Time active = absl::Now();;) {
    TD_RETURN_IF_ERROR(call.Check());
    // Asked before the pipe, so that all it wrote is read. A helper that it
    // left behind may hold the pipe open for ever.
    const std::optional<int> exit = child->Poll();
    std::array<pollfd, 2> pipes = {
        {{.fd = child->input().get(), .events = POLLOUT},
         {.fd = reading ? child->output().get() : -1, .events = POLLIN}}};
    if (poll(pipes.data(), pipes.size(), reading ? 20 : 1) > 0) {
      active = absl::Now();
    } else if (exit && *exit < 0) {
      return Failed(name_, " was killed by signal ", -*exit);
    } else if (exit && *exit > 0) {
      return Failed(name_, " exited with code ", *exit);
    } else if (exit) {
      return output;
    }
    if (pipes[0].revents != 0) Feed(child->input(), input);
    if (pipes[1].revents != 0) {
      TD_ASSIGN_OR_RETURN(reading,
                          ReadSome(child->output(), name_, 1 << 16, output));
    }
    if (output.size() > most_output) {
      return Failed(name_, " wrote over 100 times as much as it was given");
    }
    if (absl::Now() - active > timeout_) {
      return Failed(name_, " did nothing for ", absl::FormatDuration(timeout_),
                    "; see --command-timeout");
    }
  }
}

absl::StatusOr<std::vector<std::string>> LineFilter::Map(
    absl::Span<const std::string> lines, const CallContext& call) const {
  if (lines.empty()) return std::vector<std::string>();
  TD_ASSIGN_OR_RETURN(const std::string output,
                      Run(absl::StrJoin(lines, "\n") + "\n", call));
  std::vector<std::string> written = absl::StrSplit(output, '\n');
  if (written.back().empty()) written.pop_back();
  if (written.size() != lines.size()) {
    return Failed(name_, " wrote ", written.size(), " lines for the ",
                  lines.size(), " it was given");
  }
  for (size_t i = 0; i < written.size(); ++i) {
    if (!IsUtf8(written[i]))
      return Failed(name_, " wrote invalid UTF-8 in line ", i + 1);
    if (written[i].ends_with('\r')) written[i].pop_back();
  }
  return written;
}

}  // namespace tokendrop
