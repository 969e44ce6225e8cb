#include "server/http/connections.h"

#include <poll.h>
#include <sys/socket.h>

#include "absl/time/clock.h"

namespace tokendrop::http {

Connections::Watch::Watch(Connections& all, int socket)
    : all_(&all), socket_(socket) {
  const absl::MutexLock lock(all.mutex_);
  all.watches_.insert(this);
}

Connections::Watch::~Watch() {
  const absl::MutexLock lock(all_->mutex_);
  all_->watches_.erase(this);
}

void Connections::Watch::CutAt(absl::Time deadline) {
  const absl::MutexLock lock(all_->mutex_);
  if (!was_cut_) deadline_ = deadline;
}

Connections::Connections()
    : inspector_([this](const std::stop_token& stop) {
        while (!stop.stop_requested()) {
          Inspect();
          absl::SleepFor(absl::Milliseconds(50));
        }
      }) {}

void Connections::CancelAll() {
  const absl::MutexLock lock(mutex_);
  cancelled_ = true;
}

void Connections::Inspect() {
  const absl::MutexLock lock(mutex_);
  const absl::Time now = absl::Now();
  for (Watch* watch : watches_) {
    pollfd hang_up{.fd = watch->socket_, .events = POLLRDHUP};
    if (cancelled_ || poll(&hang_up, 1, 0) > 0) watch->peer_left_ = true;
    if (now < watch->deadline_ && (watch->was_cut_ || !cancelled_)) continue;
    shutdown(watch->socket_,
             watch->was_cut_.exchange(true) ? SHUT_RDWR : SHUT_RD);
    watch->deadline_ = now + absl::Seconds(1);
  }
}

}  // namespace tokendrop::http
