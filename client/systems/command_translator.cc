#include "client/systems/command_translator.h"

#include <poll.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>

#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/time/clock.h"
#include "client/systems/child_process.h"
#include "core/os/labelled_path.h"
#include "core/sha256.h"
#include "core/status.h"
#include "core/unicode.h"

namespace tokendrop {
namespace {

template <typename... Parts>
absl::Status Failed(const Parts&... parts) {
  return absl::AbortedError(absl::StrCat("the command ", parts...));
}

// Writes what fits, and closes `pipe` after the last byte or if the reader has
// gone, which must not kill us with SIGPIPE.
void Feed(Descriptor& pipe, std::string_view& input) {
  sigset_t broken_pipe;
  sigset_t before;
  sigemptyset(&broken_pipe);
  sigaddset(&broken_pipe, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &broken_pipe, &before);
  const ssize_t written = write(pipe.get(), input.data(), input.size());
  const bool gone = written < 0 && errno == EPIPE;
  const timespec no_wait{};
  sigtimedwait(&broken_pipe, nullptr, &no_wait);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  if (written > 0) input.remove_prefix(written);
  if (gone || input.empty()) pipe = Descriptor();
}

}  // namespace

absl::StatusOr<std::unique_ptr<CommandTranslator>> CommandTranslator::Create(
    std::string_view command, CommandOptions options) {
  std::unique_ptr<CommandTranslator> result(new CommandTranslator);
  TD_ASSIGN_OR_RETURN(result->arguments_, SplitCommand(command));
  Sha256 hash;
  hash.AddField(options.unknown_word);
  for (const std::string& word : result->arguments_) hash.AddField(word);
  result->hash_ = hash.Finish();
  std::string& program = result->arguments_[0];
  result->name_ = BaseName(program);
  TD_ASSIGN_OR_RETURN(program, FindProgram(program));
  result->options_ = std::move(options);
  return result;
}

absl::StatusOr<std::string> CommandTranslator::Run(
    std::string_view input, const CallContext& call) const {
  const size_t most_output = 100 * input.size() + (1 << 20);
  TD_ASSIGN_OR_RETURN(
      const auto child,
      ChildProcess::Start(arguments_, /*capture_errors=*/false));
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
    } else if (exit && *exit != 0) {
      return Failed(name_, " ", DescribeExit(*exit));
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
    if (absl::Now() - active > options_.timeout) {
      return Failed(name_, " did nothing for ",
                    absl::FormatDuration(options_.timeout),
                    "; see --command-timeout");
    }
  }
}

absl::StatusOr<std::vector<Translation>> CommandTranslator::Translate(
    absl::Span<const std::string> sources, const SearchOptions& options,
    const CallContext& call) {
  TD_RETURN_IF_ERROR(CheckCall(sources, options, call));
  std::vector<Translation> translations(
      sources.size(), {.finish_reason = FinishReason::kEmptySource});
  std::vector<size_t> sent;
  std::string input;
  for (size_t i = 0; i < sources.size(); ++i) {
    if (IsBlank(sources[i])) continue;
    sent.push_back(i);
    // Some programs end a line at any of these.
    input +=
        absl::StrReplaceAll(sources[i], {{kUnknownWord, options_.unknown_word},
                                         {"\n", " "},
                                         {"\r", " "},
                                         {"\v", " "},
                                         {"\f", " "},
                                         {"\u0085", " "},
                                         {"\u2028", " "},
                                         {"\u2029", " "}});
    input += '\n';
  }
  if (sent.empty()) return translations;

  TD_ASSIGN_OR_RETURN(const std::string output, Run(input, call));
  std::vector<std::string_view> lines = absl::StrSplit(output, '\n');
  if (lines.back().empty()) lines.pop_back();
  if (lines.size() != sent.size()) {
    return Failed(name_, " wrote ", lines.size(), " lines for the ",
                  sent.size(), " it was given");
  }
  for (size_t i = 0; i < lines.size(); ++i) {
    if (!IsUtf8(lines[i])) {
      return Failed(name_, " wrote invalid UTF-8 in line ", i + 1);
    }
    if (lines[i].ends_with('\r')) lines[i].remove_suffix(1);
    translations[sent[i]] = {.text = std::string(lines[i])};
  }
  return translations;
}

}  // namespace tokendrop
