#ifndef TOKENDROP_API_TRANSLATOR_H_
#define TOKENDROP_API_TRANSLATOR_H_

#include <functional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "absl/types/span.h"
#include "api/errors.h"
#include "api/options.h"
#include "api/translation.h"
#include "base/segmentation.h"

namespace tokendrop {

// When a call should give up.
struct CallContext {
  absl::Time deadline = absl::InfiniteFuture();

  // Polled often, from any thread. Empty means never.
  std::function<bool()> cancelled;

  // Cancelled or DeadlineExceeded once the call should stop.
  absl::Status Check() const;
};

// Turns UTF-8 source texts into translations, each with its score and the
// reason it ended.
//
// Implementations are thread-safe. testing/support/translator_contract.h checks
// the promises below against each of them.
class Translator {
 public:
  virtual ~Translator() = default;

  // Returns one translation per source, in order, or an error and no partial
  // result. A blank source yields an empty translation.
  //
  // Errors:
  //   InvalidArgument    a source is not UTF-8, or an option is out of range.
  //   DeadlineExceeded   `call.deadline` passed first.
  //   Cancelled          `call.cancelled` returned true.
  //   ResourceExhausted  the queue is full; retry with backoff.
  //   Unavailable        the backend cannot be reached; retry with backoff.
  virtual absl::StatusOr<std::vector<Translation>> Translate(
      absl::Span<const std::string> sources, const TranslateOptions& options,
      const CallContext& call) = 0;
};

// The checks that every Translator makes before it starts work.
absl::Status CheckCall(absl::Span<const std::string> sources,
                       const TranslateOptions& options,
                       const CallContext& call);

}  // namespace tokendrop

#endif  // TOKENDROP_API_TRANSLATOR_H_
