#include "flags/console/progress.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <indicators/progress_bar.hpp>
#include <iostream>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/unicode.h"

namespace tokendrop {
namespace {

constexpr int kBarWidth = 16;

// What removes a bar from the current line, where there can be one.
std::string_view EraseLine() {
  return isatty(STDERR_FILENO) != 0 ? "\r\033[K" : "";
}

int TerminalWidth() {
  winsize size{};
  const bool known = ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0;
  return known && size.ws_col > 0 ? size.ws_col : 80;
}

std::string FormatSeconds(double seconds) {
  const auto whole = static_cast<int64_t>(seconds);
  if (whole < 3600) return absl::StrFormat("%d:%02d", whole / 60, whole % 60);
  return absl::StrFormat("%d:%02d:%02d", whole / 3600, whole / 60 % 60,
                         whole % 60);
}

}  // namespace

void Note(std::string_view message) {
  std::cerr << absl::StrCat(EraseLine(), Printable(message), "\n");
}

void Warn(std::string_view message) {
  Note(absl::StrCat("warning: ", message));
}

Progress::Progress(std::string label, std::string unit, int64_t done)
    : label_(std::move(label)), unit_(std::move(unit)), done_at_start_(done) {
  label_ = Printable(label_);
  if (isatty(STDERR_FILENO) == 0) return;
  namespace option = indicators::option;
  bar_ = std::make_unique<indicators::ProgressBar>(
      option::BarWidth{kBarWidth}, option::PrefixText{label_ + " "},
      option::Stream{std::cerr});
}

Progress::~Progress() {
  if (last_shown_ != start_) std::cerr << EraseLine();
}

void Progress::Update(int64_t done, int64_t total, std::string_view detail) {
  const Clock::time_point now = Clock::now();
  if (now - last_shown_ < std::chrono::milliseconds(bar_ ? 250 : 15000)) return;
  last_shown_ = now;

  const double rate = static_cast<double>(done - done_at_start_) /
                      std::chrono::duration<double>(now - start_).count();
  std::string text = absl::StrCat(done);
  if (total > 0) absl::StrAppend(&text, "/", total);
  absl::StrAppendFormat(&text, " %s, %.*f/s", unit_, rate < 100 ? 1 : 0, rate);
  if (total > 0 && rate > 0) {
    absl::StrAppend(&text, ", ",
                    FormatSeconds(static_cast<double>(total - done) / rate),
                    " left");
  }
  if (!detail.empty()) absl::StrAppend(&text, ", ", detail);

  if (!bar_) {
    Note(absl::StrCat(label_, ": ", text));
  } else if (total == 0) {
    std::cerr << absl::StrCat(EraseLine(), label_, ": ", text);
  } else {
    // A line that wraps cannot be redrawn.
    const int room =
        TerminalWidth() - kBarWidth - static_cast<int>(label_.size()) - 6;
    text.resize(std::max(room, 0), ' ');
    bar_->set_option(indicators::option::PostfixText{text});
    // At 100 the library ends the line, which then could not be erased.
    bar_->set_progress(std::min<int64_t>(99, 100 * done / total));
  }
}

}  // namespace tokendrop
