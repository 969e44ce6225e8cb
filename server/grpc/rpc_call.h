#ifndef TOKENDROP_SERVER_GRPC_RPC_CALL_H_
#define TOKENDROP_SERVER_GRPC_RPC_CALL_H_

#include <grpcpp/server_context.h>
#include <grpcpp/support/byte_buffer.h>
#include <grpcpp/support/server_callback.h>

#include <atomic>
#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/time.h"
#include "server/api.h"

namespace tokendrop {

// One call, from its headers to its end. To gRPC every call is a stream both
// ways, which is the same on the wire. It would otherwise read a request whole
// before we could check its token or know that it is arriving.
class RpcCall final
    : public grpc::ServerBidiReactor<grpc::ByteBuffer, grpc::ByteBuffer> {
 public:
  // It keeps itself alive until gRPC is done with it, and counts in `running`
  // for that long. It must be given one End.
  static std::shared_ptr<RpcCall> Start(const char* rpc,
                                        grpc::CallbackServerContext& context,
                                        const Api& api,
                                        std::atomic<int>& running);

  // These two are valid until End.
  std::string Header(const char* name) const;
  CallContext context() const;

  RequestRecord& record() { return record_; }

  // Fills `request`, and then tells `done` whether it has come.
  void Read(std::function<void(bool)> done);
  grpc::ByteBuffer& request() { return request_; }

  // Writes one message of a stream, and waits for it to leave. That fails only
  // when the call is cancelled, which its context shows.
  void Send(const grpc::ByteBuffer& message);

  // What End sends, if this is filled and all went well.
  grpc::ByteBuffer& answer() { return answer_; }

  // Logs the call, and ends it with `status`.
  void End(const absl::Status& status);

  // The same, and waits until the answer has left.
  void EndAndWait(const absl::Status& status);

 private:
  RpcCall(grpc::CallbackServerContext& context, const Api& api,
          std::atomic<int>& running)
      : context_(&context), api_(&api), running_(&running) {}

  // Waits for `happened`, and cancels the call if its peer stops reading.
  void Await(const bool& happened, size_t bytes);

  void OnReadDone(bool ok) override { std::exchange(on_read_, nullptr)(ok); }
  void OnWriteDone(bool ok) override;
  void OnDone() override;

  grpc::CallbackServerContext* context_;
  const Api* api_;
  std::atomic<int>* running_;
  std::shared_ptr<RpcCall> self_;
  RequestRecord record_;
  grpc::ByteBuffer request_;
  grpc::ByteBuffer answer_;
  std::function<void(bool)> on_read_;

  absl::Mutex mutex_;  // Of the next two.
  bool is_written_ = false;
  bool is_done_ = false;
};

}  // namespace tokendrop

#endif  // TOKENDROP_SERVER_GRPC_RPC_CALL_H_
