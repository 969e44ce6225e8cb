#ifndef TOKENDROP_EVAL_COUNTS_CODEC_H_
#define TOKENDROP_EVAL_COUNTS_CODEC_H_

#include <array>
#include <memory>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "eval/counts.h"
#include "eval/eval_options.h"

// Counts as bytes: in the NoisyEval stream, in JSON reports and in --state
// folders. docs/formats.md gives the layout.
namespace tokendrop {

// Version 1, which is still read, lacks faults, hashes and a metric's scores.
inline constexpr int kCountsFormatVersion = 2;

std::string EncodeCounts(const Counts& counts);

// Refuses bytes that are damaged, or that do not fit `options`.
absl::StatusOr<Counts> DecodeCounts(std::string_view bytes,
                                    const EvalOptions& options);

// EncodeCounts for a run whose texts would not fit in memory. Each sentence is
// compressed as it comes; its variants are so alike that little is left.
class CountsEncoder {
 public:
  CountsEncoder();
  ~CountsEncoder();

  void Add(const SentenceCounts& sentence);

  size_t size() const;  // In memory so far.

  // The parts to join, for `counts` with the sentences that were added in place
  // of its own.
  std::array<std::string, 2> Finish(const Counts& counts) &&;

 private:
  class Deflater;

  std::unique_ptr<Deflater> body_;
  size_t sentences_ = 0;
};

}  // namespace tokendrop

#endif  // TOKENDROP_EVAL_COUNTS_CODEC_H_
