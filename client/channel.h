#ifndef TOKENDROP_CLIENT_CHANNEL_H_
#define TOKENDROP_CLIENT_CHANNEL_H_

#include <atomic>
#include <functional>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "client/connection.h"

namespace grpc {
class Channel;
class ClientContext;
class Status;
}  // namespace grpc

namespace tokendrop {

// A gRPC channel with what every call needs: credentials, deadline,
// cancellation, retries, and errors that say what to do. Thread-safe.
class Channel {
 public:
  static absl::StatusOr<std::unique_ptr<Channel>> Create(
      const std::string& target, const ConnectionOptions& options);

  const std::shared_ptr<grpc::Channel>& get() const { return channel_; }

  // Calls `attempt` until it succeeds or a retry would not help. gRPC itself
  // does not retry a stream that has begun.
  absl::Status Call(
      const CallContext& call,
      const std::function<grpc::Status(grpc::ClientContext&)>& attempt);

 private:
  Channel() = default;

  absl::Status Explain(const absl::Status& status) const;

  std::string target_;
  ConnectionOptions options_;
  std::string token_;
  std::shared_ptr<grpc::Channel> channel_;
  std::atomic<bool> has_answered_ = false;
};

}  // namespace tokendrop

#endif  // TOKENDROP_CLIENT_CHANNEL_H_
