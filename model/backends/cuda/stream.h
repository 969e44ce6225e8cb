#ifndef TOKENDROP_MODEL_BACKENDS_CUDA_STREAM_H_
#define TOKENDROP_MODEL_BACKENDS_CUDA_STREAM_H_

#include <cstddef>
#include <functional>
#include <memory>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "model/backends/cuda/launch.h"

namespace tokendrop::gpu {

// May outlive the stream that made it.
using Memory = std::shared_ptr<void>;

enum class Side : uint8_t { kCard, kHost };

// A queue of work on a card, done in order while the caller goes on. It walls
// off CUDA's headers, and tests have one that needs no card. For one thread at
// a time.
//
// The first error is kept, and after it nothing more is done. So callers check
// once, at the end, and throw a failed stream away.
class Stream {
 public:
  virtual ~Stream() = default;

  virtual NumberType type() const = 0;

  // Null after an error. Memory on the host is pinned, for Copy.
  virtual Memory Allocate(Side side, size_t bytes) = 0;

  // `from` and `to` come from Allocate, on either side.
  virtual void Copy(const void* from, void* to, size_t bytes) = 0;

  virtual void Start(const Launch& launch) = 0;
  virtual void Multiply(const Product& product) = 0;

  // Gives a function that queues what `work` would, as one CUDA graph. `work`
  // may only call Start and Multiply, and is not done now.
  //
  // Null if the recording failed, as it does when another thread waits for the
  // whole card meanwhile. That is no error, and the caller does `work` itself.
  virtual std::function<void()> Record(absl::FunctionRef<void()> work) = 0;

  // Waits for all that is queued.
  virtual void Wait() = 0;

  // Errors:
  //   ResourceExhausted  the card's memory is full.
  //   Unavailable        the card has failed, for the rest of this process.
  virtual absl::Status status() const = 0;
};

using StreamFactory = std::function<std::unique_ptr<Stream>()>;

}  // namespace tokendrop::gpu

#endif  // TOKENDROP_MODEL_BACKENDS_CUDA_STREAM_H_
