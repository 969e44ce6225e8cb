#include "server/grpc/intake.h"

#include <algorithm>
#include <utility>

namespace tokendrop {

Intake::Intake(Api& api)
    : api_(&api), watcher_([this] {
        while (!closing_.WaitForNotificationWithTimeout(absl::Milliseconds(50)))
          EndTheLate();
      }) {}

void Intake::Read(const Call& call, std::function<void(const Call&)> handle) {
  const absl::MutexLock lock(mutex_);
  calls_.try_emplace(call, api_->arrivals());
  // Under the lock, as a call that has ended must not start to read. The read
  // itself waits until gRPC is given the call.
  call->Read([this, call, handle = std::move(handle)](bool has_come) {
    if (!Take(call)) return;
    if (has_come) {
      handle(call);
      return;
    }
    absl::Status status = call->context().Check();
    status.Update(Invalid("the call has no request, or one over the server's ",
                          api_->options().limits.message_mib.flag));
    call->End(status);
  });
}

bool Intake::Take(const Call& call) {
  const absl::MutexLock lock(mutex_);
  return calls_.erase(call) > 0;
}

void Intake::EndTheLate() {
  constexpr absl::Duration kUntilFull = absl::Seconds(2);
  const int64_t mib = api_->options().limits.message_mib.most;
  const absl::Duration patience =
      api_->options().stall_timeout + absl::Seconds(mib);
  std::map<Call, absl::Status> late;
  {
    const absl::MutexLock lock(mutex_);
    const absl::Time now = absl::Now();
    for (auto& [call, arriving] : calls_) {
      const double part =
          std::min(1.0, absl::FDivDuration(now - arriving.start, kUntilFull));
      const auto bytes =
          static_cast<int64_t>(part * part * static_cast<double>(mib << 20));
      absl::Status status = arriving.place.Hold(bytes, now);
      if (now - arriving.start > patience) {
        status = absl::DeadlineExceededError(
            "the request came too slowly for the server's --stall-timeout");
      }
      if (!status.ok()) late.emplace(call, std::move(status));
    }
    for (const auto& [call, status] : late) calls_.erase(call);
  }
  for (const auto& [call, status] : late) call->End(status);
}

}  // namespace tokendrop
