#ifndef TOKENDROP_SERVER_HTTP_CONNECTIONS_H_
#define TOKENDROP_SERVER_HTTP_CONNECTIONS_H_

#include <cstdint>
#include <functional>
#include <future>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/time.h"
#include "server/http/connection.h"

namespace tokendrop::http {

// The open connections of one port, each with a thread of its own, so that a
// slow one holds up no other.
//
// When there are too many, the one that has waited longest for its peer is
// closed. So idle and stalled peers cannot keep others out. A newcomer is
// closed only if the server is at work for all the others.
class Connections {
 public:
  Connections(int64_t most, std::function<void(Connection&)> serve)
      : most_(most), serve_(std::move(serve)) {}

  // For one thread, which must be done with it before Close.
  void Add(Descriptor socket);

  // A connection's thread calls these around each request. They give false once
  // Close has begun, and no request may start then.
  bool BeginRequest(Connection& connection) { return Mark(connection, true); }
  bool EndRequest(Connection& connection) { return Mark(connection, false); }

  bool is_closing() const;

  // Closes those with no request, and cancels the requests that outlast
  // `grace`. Returns when every thread has ended.
  void Close(absl::Duration grace);

 private:
  bool Mark(Connection& connection, bool has_request);
  bool MakeRoom() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const int64_t most_;
  const std::function<void(Connection&)> serve_;
  mutable absl::Mutex mutex_;
  // With whether each has a request. One that was cut is no longer here.
  absl::flat_hash_map<Connection*, bool> open_ ABSL_GUARDED_BY(mutex_);
  bool is_closing_ ABSL_GUARDED_BY(mutex_) = false;
  std::vector<std::future<void>> threads_;
};

}  // namespace tokendrop::http

#endif  // TOKENDROP_SERVER_HTTP_CONNECTIONS_H_
