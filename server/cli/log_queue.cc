#include "server/cli/log_queue.h"

#include <unistd.h>

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <iostream>
#include <mutex>
#include <string>
#include <thread>
#include <utility>

#include "absl/strings/str_cat.h"

namespace tokendrop {

struct LogQueue::Lines {
  std::mutex mutex;
  std::condition_variable changed;
  std::string waiting;
  int64_t dropped = 0;
  bool writing = false;
  bool closed = false;

  void WriteUntilClosed() {
    std::unique_lock lock(mutex);
    while (true) {
      changed.wait(lock, [this] { return closed || !waiting.empty(); });
      if (waiting.empty()) return;
      std::string text = std::exchange(waiting, {});
      if (dropped > 0) {
        absl::StrAppend(&text, "warning: the log was not read, and ",
                        std::exchange(dropped, 0), " lines were dropped\n");
      }
      writing = true;
      lock.unlock();
      // Not through stdio, whose lock the process needs to exit.
      for (std::string_view rest = text; !rest.empty();) {
        const ssize_t written = write(STDERR_FILENO, rest.data(), rest.size());
        rest.remove_prefix(written > 0 ? written : rest.size());
      }
      lock.lock();
      writing = false;
      changed.notify_all();
    }
  }
};

LogQueue::LogQueue(std::function<void()> on_drop)
    : on_drop_(std::move(on_drop)),
      lines_(std::make_shared<Lines>()),
      before_(std::cerr.rdbuf(this)) {
  std::thread([lines = lines_] { lines->WriteUntilClosed(); }).detach();
}

LogQueue::~LogQueue() {
  Drain();
  std::cerr.rdbuf(before_);
  const std::scoped_lock lock(lines_->mutex);
  lines_->closed = true;
  lines_->changed.notify_all();
}

void LogQueue::Drain() const {
  std::unique_lock lock(lines_->mutex);
  lines_->changed.wait_for(lock, std::chrono::seconds(1), [this] {
    return lines_->waiting.empty() && !lines_->writing;
  });
}

std::streamsize LogQueue::xsputn(const char* text, std::streamsize size) {
  const std::scoped_lock lock(lines_->mutex);
  if (lines_->waiting.size() + size > kMostBytes) {
    ++lines_->dropped;
    on_drop_();
  } else {
    lines_->waiting.append(text, size);
    lines_->changed.notify_all();
  }
  return size;
}

LogQueue::int_type LogQueue::overflow(int_type c) {
  const char one = traits_type::to_char_type(c);
  xsputn(&one, 1);
  return c;
}

}  // namespace tokendrop
