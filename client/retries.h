#ifndef TOKENDROP_CLIENT_RETRIES_H_
#define TOKENDROP_CLIENT_RETRIES_H_

#include <optional>

#include "absl/status/status.h"
#include "absl/time/time.h"

namespace tokendrop {

// Whether `status` says that a server has stopped answering, without closing
// the connection. gRPC tells that only in its words.
bool FellSilent(const absl::Status& status);

// How long to wait for the answer to a ping, or to an attempt to connect.
absl::Duration Patience(absl::Duration retry_for);

// Decides whether and when one request is sent again. The Python client has the
// same rules, and testing/support/client_cases.json holds both to them.
//
// - A refusal is retried until the deadline. The first few tries come quickly,
//   as another replica may be free. The rest wait as long as the server asks.
// - A server that is away is tried for `retry_for`. One that has never answered
//   gets only the quick tries, so that a wrong address fails at once.
// - Nothing waits past the deadline. The caller gets the last error instead.
class Retries {
 public:
  Retries(absl::Time deadline, absl::Duration retry_for)
      : deadline_(deadline), retry_for_(retry_for) {}

  // Null if the caller is to get `error`. `chance` is random, from 0 to 1, and
  // keeps clients from coming back together.
  std::optional<absl::Duration> PauseAfter(const absl::Status& error,
                                           bool has_answered, absl::Time now,
                                           double chance);

 private:
  absl::Time deadline_;
  absl::Duration retry_for_;
  absl::Time give_up_ = absl::InfiniteFuture();
  absl::Duration backoff_ = absl::Milliseconds(10);
  int quick_tries_ = 3;
};

}  // namespace tokendrop

#endif  // TOKENDROP_CLIENT_RETRIES_H_
