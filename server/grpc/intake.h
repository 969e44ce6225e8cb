#ifndef TOKENDROP_SERVER_GRPC_INTAKE_H_
#define TOKENDROP_SERVER_GRPC_INTAKE_H_

#include <functional>
#include <map>
#include <memory>
#include <thread>

#include "absl/synchronization/mutex.h"
#include "absl/synchronization/notification.h"
#include "absl/time/clock.h"
#include "server/api.h"
#include "server/grpc/rpc_call.h"

namespace tokendrop {

// Reads the requests of gRPC calls, within the Api's Arrivals and its stall
// timeout. gRPC does not tell how much of a message has come. So one counts as
// more the longer it takes, and after 2 s as a message of the largest size. It
// starts slowly, as a busy machine delays whole bursts of small calls.
// Thread-safe.
class Intake {
 public:
  using Call = std::shared_ptr<RpcCall>;

  explicit Intake(Api& api);  // Which must outlive it.
  Intake(const Intake&) = delete;
  Intake& operator=(const Intake&) = delete;
  ~Intake() { closing_.Notify(); }

  // Gives `call` to `handle` once its request has come, or else ends it.
  void Read(const Call& call, std::function<void(const Call&)> handle);

 private:
  struct Arriving {
    explicit Arriving(Arrivals& all) : place(all) {}

    Arrivals::Place place;
    absl::Time start = absl::Now();
  };

  // Whoever gets true for a call decides how it goes on.
  bool Take(const Call& call);
  void EndTheLate();

  Api* api_;
  absl::Mutex mutex_;
  std::map<Call, Arriving> calls_ ABSL_GUARDED_BY(mutex_);
  absl::Notification closing_;
  std::jthread watcher_;
};

}  // namespace tokendrop

#endif  // TOKENDROP_SERVER_GRPC_INTAKE_H_
