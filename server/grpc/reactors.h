#ifndef TOKENDROP_SERVER_GRPC_REACTORS_H_
#define TOKENDROP_SERVER_GRPC_REACTORS_H_

#include <grpcpp/server_context.h>
#include <grpcpp/support/byte_buffer.h>
#include <grpcpp/support/server_callback.h>

#include <atomic>
#include <cstddef>

#include "absl/synchronization/mutex.h"
#include "absl/time/time.h"

namespace tokendrop {

// Counts a call as running until its answer has left, and then deletes itself.
template <typename Base>
class Counted : public Base {
 public:
  explicit Counted(std::atomic<int>& running) : running_(&running) {
    ++*running_;
  }

 private:
  void OnDone() override {
    --*running_;
    delete this;
  }

  std::atomic<int>* running_;
};

// Lets an ordinary thread answer a call, and cancels it if the peer stops
// reading. The thread owns it, and must end with FinishAndWait.
template <typename Base>
class Waited : public Base {
 public:
  Waited(grpc::CallbackServerContext* context, absl::Duration patience)
      : context_(context), patience_(patience) {}

  void FinishAndWait(const grpc::Status& status, size_t bytes = 0) {
    this->Finish(status);
    Await(bytes);
  }

 protected:
  void Await(size_t bytes) {
    const absl::MutexLock lock(mutex_);
    const absl::Condition happened(&happened_);
    // The context lives until OnDone, which needs the mutex.
    if (!mutex_.AwaitWithTimeout(happened,
                                 patience_ + absl::Seconds(bytes >> 20)))
      context_->TryCancel();
    mutex_.Await(happened);
    happened_ = false;
  }

  void Wake() {
    const absl::MutexLock lock(mutex_);
    happened_ = true;
  }

 private:
  void OnDone() override { Wake(); }

  grpc::CallbackServerContext* context_;
  absl::Duration patience_;
  absl::Mutex mutex_;
  bool happened_ = false;
};

using Stream = grpc::ServerWriteReactor<grpc::ByteBuffer>;

class WaitedStream final : public Waited<Stream> {
 public:
  using Waited::Waited;

  // A write fails only when the call is cancelled, which its context shows.
  void Write(const grpc::ByteBuffer& message) {
    const size_t bytes = message.Length();
    StartWrite(&message);
    Await(bytes);
  }

 private:
  void OnWriteDone(bool /*ok*/) override { Wake(); }
};

}  // namespace tokendrop

#endif  // TOKENDROP_SERVER_GRPC_REACTORS_H_
