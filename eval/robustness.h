#ifndef TOKENDROP_EVAL_ROBUSTNESS_H_
#define TOKENDROP_EVAL_ROBUSTNESS_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "api/translator.h"
#include "eval/counts.h"
#include "eval/eval_options.h"

// The robustness run. It sees a system only as a Translator.
namespace tokendrop {

using Chunk = std::vector<Example>;

// The hash in counts: FNV-1a, which is the same on every machine.
uint64_t StableHash(std::string_view text);

// How many sentences have about `inputs` noisy inputs between them.
size_t SentencesFor(size_t inputs, const EvalOptions& options);

// Noisy inputs in a chunk for a model: enough to keep its cores busy, and few
// enough that progress shows and a lost chunk costs little.
inline constexpr size_t kChunkInputs = 8000;

// The bytes of all the noisy inputs of `example`, were noise to add none.
inline int64_t VariantBytes(const Example& example,
                            const EvalOptions& options) {
  const size_t longest =
      std::max(example.source.size(),
               example.noisy_source ? example.noisy_source->size() : 0);
  return static_cast<int64_t>(longest * options.Columns());
}

// Refuses an example with too many VariantBytes, naming its line. The limit is
// a server's, or else 512 MiB.
absl::Status CheckVariantBytes(absl::Span<const Example> examples,
                               const EvalOptions& options,
                               std::optional<int64_t> of_server);

struct ChunkSizes {
  size_t sentences = 1;

  // The most VariantBytes in a chunk of several sentences.
  int64_t bytes = std::numeric_limits<int64_t>::max();

  // The most inputs kept in mind to find the sentences that share one.
  size_t remembered = std::numeric_limits<size_t>::max();
};

// Divides `examples` into chunks of about `sizes.sentences`. Sentences that
// have a noisy input in common go into one chunk, up to 64 of them or four
// times that size, so that it is decoded once in the whole run.
absl::StatusOr<std::vector<Chunk>> PlanChunks(
    absl::Span<const Example> examples, const EvalOptions& options,
    const Segmenter& segmenter, const ChunkSizes& sizes,
    const CallContext& call);

struct Subject {
  Translator* translator = nullptr;
  Segmenter segmenter = WordUnits;
};

// The noisy input of `example` in `column`, with words for units.
std::string NoisyInput(const Example& example, const EvalOptions& options,
                       size_t column);

// The texts that CountChunk would translate.
absl::StatusOr<std::vector<std::string>> DistinctInputs(
    const Chunk& chunk, const EvalOptions& options, const CallContext& call);

// Makes every variant of every example, translates each distinct one once and
// counts n-grams and faults. `keep_texts` fills SentenceCounts::texts.
absl::StatusOr<Counts> CountChunk(const Subject& subject, const Chunk& chunk,
                                  const EvalOptions& options, bool keep_texts,
                                  const CallContext& call);

}  // namespace tokendrop

#endif  // TOKENDROP_EVAL_ROBUSTNESS_H_
