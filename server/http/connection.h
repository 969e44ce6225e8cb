#ifndef TOKENDROP_SERVER_HTTP_CONNECTION_H_
#define TOKENDROP_SERVER_HTTP_CONNECTION_H_

#include <openssl/types.h>
#include <sys/types.h>

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/time/time.h"
#include "base/os/files.h"

namespace tokendrop::http {

// One peer's socket, with or without TLS. The HTTP library's own stream will
// not do: it drops what it has read beyond a request, wakes a hundred times a
// second while idle, and limits each read alone, so that a peer which sends a
// byte now and then stays for ever.
//
// One thread at a time reads and writes. The last four methods are for any.
class Connection {
 public:
  explicit Connection(Descriptor socket);  // Which must not block.

  int socket() const { return socket_.get(); }

  // All that follows fails once `deadline` has passed.
  void CutAt(absl::Time deadline) { deadline_ = deadline; }
  bool timed_out() const { return timed_out_; }

  // Read fails once it has given so many more `bytes`.
  void Allow(size_t bytes) { allowed_ = bytes; }

  // A wait asks `goes_on` ten times a second, and fails if that says no. It may
  // be empty.
  void WhileWaiting(std::function<bool()> goes_on) {
    goes_on_ = std::move(goes_on);
  }

  bool AcceptTls(SSL_CTX* context);

  // Waits for a request's first byte.
  bool AwaitRequest();

  // Waits for all of its head, for as long as that has at most `most_bytes`.
  bool AwaitHead(size_t most_bytes);

  // Each gives the number of bytes, or else -1.
  ssize_t Read(char* bytes, size_t most);
  ssize_t Write(const char* bytes, size_t count);

  // Ends our half, and drops what the peer still sends until that ends its own
  // or pauses. Closing with bytes unread could destroy our last response.
  void Linger();

  // Whether the peer has closed its sending half, or Cancel was called. It may
  // be 20 ms behind, and so is cheap.
  bool PeerLeft();

  // Since when it has waited for its peer. Null while it is the server's turn.
  std::optional<absl::Time> waiting_since() const;

  // Makes reads fail, which leaves a call the time to say why it ends.
  void Cancel();

  // Makes writes fail too.
  void Cut();

 private:
  static constexpr int64_t kNotWaiting = -1;

  bool Fill();
  bool Wait(int16_t events);
  bool IsInTime();

  // Repeats a system call that waits for `events`, or else a call of OpenSSL,
  // until its result is positive. Gives that, or -1.
  ssize_t Transfer(int16_t events, absl::FunctionRef<ssize_t()> attempt);

  Descriptor socket_;
  std::unique_ptr<SSL, void (*)(SSL*)> tls_;
  std::string buffer_;
  size_t taken_ = 0;  // Of `buffer_`.
  size_t allowed_ = 0;
  absl::Time deadline_ = absl::InfiniteFuture();
  bool timed_out_ = false;
  bool is_broken_ = false;  // OpenSSL then forbids a shutdown.
  std::function<bool()> goes_on_;

  std::atomic<bool> peer_left_ = false;
  std::atomic<int64_t> waiting_since_;  // These two are in nanoseconds.
  std::atomic<int64_t> next_look_ = 0;
};

}  // namespace tokendrop::http

#endif  // TOKENDROP_SERVER_HTTP_CONNECTION_H_
