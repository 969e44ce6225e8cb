#ifndef TOKENDROP_SERVER_HTTP_CONNECTIONS_H_
#define TOKENDROP_SERVER_HTTP_CONNECTIONS_H_

#include <atomic>
#include <thread>

#include "absl/container/flat_hash_set.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/time.h"

namespace tokendrop::http {

// Watches the open sockets. The HTTP library limits each read and write alone,
// so a peer that sends a byte now and then would keep its thread for ever.
// Thread-safe.
class Connections {
 public:
  // One socket, from the thread that serves it. It must end before that closes.
  class Watch {
   public:
    Watch(Connections& all, int socket);
    Watch(const Watch&) = delete;
    Watch& operator=(const Watch&) = delete;
    ~Watch();

    // At `deadline` reads fail, which leaves time to say why. A second later,
    // writes do too.
    void CutAt(absl::Time deadline);

    bool was_cut() const { return was_cut_; }

    // Or all calls were cancelled.
    bool peer_left() const { return peer_left_; }

   private:
    friend class Connections;

    Connections* all_;
    int socket_;
    absl::Time deadline_ =
        absl::InfiniteFuture();  // Under the mutex of `all_`.
    std::atomic<bool> was_cut_ = false;
    std::atomic<bool> peer_left_ = false;
  };

  Connections();

  // Cancels the calls under way, and cuts their sockets.
  void CancelAll();

 private:
  void Inspect();

  absl::Mutex mutex_;
  absl::flat_hash_set<Watch*> watches_ ABSL_GUARDED_BY(mutex_);
  bool cancelled_ ABSL_GUARDED_BY(mutex_) = false;
  std::jthread inspector_;
};

}  // namespace tokendrop::http

#endif  // TOKENDROP_SERVER_HTTP_CONNECTIONS_H_
