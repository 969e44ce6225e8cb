#ifndef TOKENDROP_SERVER_CLI_LOG_QUEUE_H_
#define TOKENDROP_SERVER_CLI_LOG_QUEUE_H_

#include <cstddef>
#include <functional>
#include <memory>
#include <streambuf>

namespace tokendrop {

// While it lives, std::cerr writes to a queue that a thread of its own empties,
// so a log that nobody reads stalls nothing else. Each line must be one
// insertion.
class LogQueue final : private std::streambuf {
 public:
  static constexpr size_t kMostBytes = 1 << 20;

  // `on_drop` is called for each line that does not fit.
  explicit LogQueue(std::function<void()> on_drop);
  LogQueue(const LogQueue&) = delete;
  LogQueue& operator=(const LogQueue&) = delete;
  ~LogQueue() override;

  // Waits until the queue is written, for a second at most.
  void Drain() const;

 private:
  struct Lines;

  std::streamsize xsputn(const char* text, std::streamsize size) override;
  int_type overflow(int_type c) override;

  std::function<void()> on_drop_;
  std::shared_ptr<Lines> lines_;  // Its thread may be stuck beyond our end.
  std::streambuf* before_;
};

}  // namespace tokendrop

#endif  // TOKENDROP_SERVER_CLI_LOG_QUEUE_H_
