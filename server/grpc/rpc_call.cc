#include "server/grpc/rpc_call.h"

#include "proto/rpc_status.h"

namespace tokendrop {

std::shared_ptr<RpcCall> RpcCall::Start(const char* rpc,
                                        grpc::CallbackServerContext& context,
                                        const Api& api,
                                        std::atomic<int>& running) {
  std::shared_ptr<RpcCall> call(new RpcCall(context, api, running));
  call->record_ = {.rpc = rpc,
                   .peer = context.peer(),
                   .trace = TraceHeaders::From(
                       [&](const char* name) { return call->Header(name); })};
  for (const auto& [name, value] : call->record_.trace.Echo())
    context.AddInitialMetadata(name, value);
  call->self_ = call;
  ++running;
  return call;
}

std::string RpcCall::Header(const char* name) const {
  const auto found = context_->client_metadata().find(name);
  if (found == context_->client_metadata().end()) return "";
  return {found->second.data(), found->second.size()};
}

CallContext RpcCall::context() const {
  const auto deadline = context_->deadline();
  return {.deadline = deadline == decltype(deadline)::max()
                          ? absl::InfiniteFuture()
                          : absl::FromChrono(deadline),
          .cancelled = [context = context_] { return context->IsCancelled(); }};
}

void RpcCall::Read(std::function<void(bool)> done) {
  on_read_ = std::move(done);
  StartRead(&request_);
}

void RpcCall::Send(const grpc::ByteBuffer& message) {
  {
    const absl::MutexLock lock(mutex_);
    is_written_ = false;
  }
  const size_t bytes = message.Length();
  StartWrite(&message);
  Await(is_written_, bytes);
}

void RpcCall::End(const absl::Status& status) {
  const grpc::Status told = ToGrpc(api_->Conclude(record_, status));
  if (told.ok() && answer_.Valid()) {
    StartWriteAndFinish(&answer_, {}, told);
  } else {
    Finish(told);
  }
}

void RpcCall::EndAndWait(const absl::Status& status) {
  const size_t bytes = answer_.Length();
  End(status);
  Await(is_done_, bytes);
  answer_.Clear();
}

void RpcCall::Await(const bool& happened, size_t bytes) {
  const absl::Duration patience =
      api_->options().stall_timeout + absl::Seconds(bytes >> 20);
  const absl::Condition condition(&happened);
  const absl::MutexLock lock(mutex_);
  // The context lives until OnDone, which needs the mutex.
  if (!mutex_.AwaitWithTimeout(condition, patience)) context_->TryCancel();
  mutex_.Await(condition);
}

void RpcCall::OnWriteDone(bool /*ok*/) {
  const absl::MutexLock lock(mutex_);
  is_written_ = true;
}

void RpcCall::OnDone() {
  const std::shared_ptr<RpcCall> last = std::move(self_);
  --*running_;
  const absl::MutexLock lock(mutex_);
  is_done_ = true;
}

}  // namespace tokendrop
