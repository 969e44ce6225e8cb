#ifndef TOKENDROP_API_TRANSLATOR_H_
#define TOKENDROP_API_TRANSLATOR_H_

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "absl/types/span.h"
#include "api/direction.h"
#include "api/options.h"
#include "base/segmentation.h"

namespace tokendrop {

inline constexpr int kMaxBeam = 32;

struct SearchOptions {
  // Hypotheses kept at each step. 1 is greedy search; time grows with it.
  int beam = 4;

  // Translates each sentence of a text on its own and restores the spacing.
  // Without it a text is one sentence, and a model may drop part of it.
  bool split_sentences = true;

  // How many translations of each text to return; at most `beam`.
  int n_best = 1;

  // A sentence's score is its log-probability over its length to this power, so
  // a higher one favours longer translations.
  double length_penalty = 1;

  // The most pieces in a sentence's translation, its end token included. 0 is
  // three times the source's, plus 10. The model's own limit always holds.
  int max_length = 0;

  // No run of this many pieces occurs twice in a sentence. 0 allows any.
  int no_repeat_ngram = 0;

  // For a model that has several directions. What is empty, it may choose.
  Direction direction;

  TextOptions text;

  // A hypothesis is given up once its log-probability is this far below the
  // best one's. That is faster, and changes some results. 0 gives none up.
  double beam_margin = 0;

  bool operator==(const SearchOptions&) const = default;
};

absl::Status Validate(const SearchOptions& options);

enum class FinishReason : uint8_t {
  kEnd,          // The model ended every sentence.
  kLengthLimit,  // A sentence was stopped at its length limit.
  kEmptySource,  // There was nothing to translate.
};

struct Alternative {
  std::string text;
  float score = 0;

  bool operator==(const Alternative&) const = default;
};

struct Translation {
  std::string text;

  // The mean of its sentences' scores; see SearchOptions::length_penalty.
  float score = 0;

  FinishReason finish_reason = FinishReason::kEnd;

  // A sentence was too long for the model and was translated in parts.
  bool source_was_cut = false;

  // The next best translations, in order: at most `n_best` - 1.
  std::vector<Alternative> alternatives;

  // Signs that `text` is wrong; at most 16 of a kind.
  std::vector<Warning> warnings;

  bool operator==(const Translation&) const = default;
};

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
      absl::Span<const std::string> sources, const SearchOptions& options,
      const CallContext& call) = 0;
};

// The ResourceExhausted error that is worth retrying.
absl::Status QueueFull(std::string_view message);
bool IsQueueFull(const absl::Status& status);

// The checks that every Translator makes before it starts work.
absl::Status CheckCall(absl::Span<const std::string> sources,
                       const SearchOptions& options, const CallContext& call);

}  // namespace tokendrop

#endif  // TOKENDROP_API_TRANSLATOR_H_
