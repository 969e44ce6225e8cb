#include "server/http/connection.h"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <string_view>

#include "absl/time/clock.h"

namespace tokendrop::http {
namespace {

constexpr int64_t kNanosBetweenLooks = 20'000'000;
constexpr size_t kBlockBytes = 16 << 10;

}  // namespace

Connection::Connection(Descriptor socket)
    : socket_(std::move(socket)),
      tls_(nullptr, SSL_free),
      waiting_since_(absl::GetCurrentTimeNanos()) {}

bool Connection::AcceptTls(SSL_CTX* context) {
  tls_.reset(SSL_new(context));
  return tls_ != nullptr && SSL_set_fd(tls_.get(), socket()) == 1 &&
         Transfer(POLLIN, [this] { return SSL_accept(tls_.get()); }) > 0;
}

bool Connection::AwaitRequest() { return taken_ < buffer_.size() || Fill(); }

bool Connection::AwaitHead(size_t most_bytes) {
  constexpr std::string_view kEnd = "\r\n\r\n";
  for (size_t searched = 0;;) {
    const std::string_view head =
        std::string_view(buffer_).substr(taken_, most_bytes);
    if (head.find(kEnd, searched) != std::string_view::npos) break;
    searched = head.size() - std::min(head.size(), kEnd.size());
    if (head.size() == most_bytes || !Fill()) return false;
  }
  next_look_ = absl::GetCurrentTimeNanos() + kNanosBetweenLooks;
  return true;
}

ssize_t Connection::Read(char* bytes, size_t most) {
  if (allowed_ == 0 || (taken_ == buffer_.size() && !Fill())) return -1;
  const size_t count = buffer_.copy(bytes, std::min(most, allowed_), taken_);
  taken_ += count;
  allowed_ -= count;
  return static_cast<ssize_t>(count);
}

ssize_t Connection::Write(const char* bytes, size_t count) {
  const int part = static_cast<int>(std::min<size_t>(count, 1 << 20));
  if (part == 0) return 0;
  return Transfer(POLLOUT, [&] {
    return tls_ ? SSL_write(tls_.get(), bytes, part)
                : send(socket(), bytes, part, MSG_NOSIGNAL);
  });
}

void Connection::Linger() {
  if (tls_ != nullptr && !is_broken_) SSL_shutdown(tls_.get());
  tls_ = nullptr;
  shutdown(socket(), SHUT_WR);
  const absl::Time end = deadline_;
  do {
    taken_ = buffer_.size();
    deadline_ = std::min(end, absl::Now() + absl::Seconds(2));
  } while (Fill());
}

bool Connection::PeerLeft() {
  if (const int64_t now = absl::GetCurrentTimeNanos(); now >= next_look_) {
    next_look_ = now + kNanosBetweenLooks;
    pollfd hang_up{.fd = socket(), .events = POLLRDHUP};
    if (poll(&hang_up, 1, 0) > 0) peer_left_ = true;
  }
  return peer_left_;
}

std::optional<absl::Time> Connection::waiting_since() const {
  const int64_t since = waiting_since_;
  if (since == kNotWaiting) return std::nullopt;
  return absl::FromUnixNanos(since);
}

void Connection::Cancel() {
  peer_left_ = true;
  shutdown(socket(), SHUT_RD);
}

void Connection::Cut() {
  peer_left_ = true;
  shutdown(socket(), SHUT_RDWR);
}

bool Connection::Fill() {
  buffer_.erase(0, std::exchange(taken_, 0));
  std::array<char, kBlockBytes> block;
  const ssize_t count = Transfer(POLLIN, [&] {
    return tls_ ? SSL_read(tls_.get(), block.data(), block.size())
                : recv(socket(), block.data(), block.size(), 0);
  });
  if (count > 0) buffer_.append(block.data(), count);
  return count > 0;
}

bool Connection::IsInTime() {
  const bool is_late = absl::Now() >= deadline_;
  timed_out_ = timed_out_ || is_late;
  return !is_late;
}

bool Connection::Wait(int16_t events) {
  if (waiting_since_ == kNotWaiting)
    waiting_since_ = absl::GetCurrentTimeNanos();
  while (IsInTime() && (!goes_on_ || goes_on_())) {
    const absl::Duration time =
        std::clamp(deadline_ - absl::Now(), absl::Milliseconds(1),
                   goes_on_ ? absl::Milliseconds(100) : absl::Hours(1));
    pollfd ready{.fd = socket(), .events = events};
    if (poll(&ready, 1, static_cast<int>(absl::ToInt64Milliseconds(time))) > 0)
      return true;
  }
  return false;
}

ssize_t Connection::Transfer(int16_t events,
                             absl::FunctionRef<ssize_t()> attempt) {
  while (IsInTime()) {
    if (tls_ != nullptr) ERR_clear_error();
    const ssize_t result = attempt();
    if (result > 0) {
      waiting_since_ = kNotWaiting;
      return result;
    }
    if (tls_ != nullptr) {
      const int error = SSL_get_error(tls_.get(), static_cast<int>(result));
      events = error == SSL_ERROR_WANT_READ ? POLLIN : POLLOUT;
      if (error != SSL_ERROR_WANT_READ && error != SSL_ERROR_WANT_WRITE) {
        is_broken_ = true;
        break;
      }
    } else if (result == 0 || (errno != EAGAIN && errno != EINTR)) {
      break;
    }
    if (!Wait(events)) break;
  }
  return -1;
}

}  // namespace tokendrop::http
