#include "eval/run/recheck.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "base/random.h"
#include "base/unicode.h"

namespace tokendrop {

std::vector<StoredAnswer> SampleStored(const System& system,
                                       const ChunkStore& store,
                                       const std::vector<Chunk>& chunks,
                                       const EvalOptions& options) {
  constexpr size_t kSampleSize = 50;
  struct Place {
    const Example* example;
    size_t column;
    std::optional<uint64_t> output_hash;  // Empty if its chunk is not stored.
  };
  std::vector<Place> places;
  const std::vector<size_t> cells = options.DistinctCells();
  for (const Chunk& chunk : chunks) {
    const std::optional<Counts> counts = store.Load(chunk);
    for (size_t s = 0; (counts || system.journal) && s < chunk.size(); ++s) {
      for (const size_t cell : cells) {
        Place& place =
            places.emplace_back(Place{&chunk[s], cell * options.variants});
        if (!counts) continue;
        const SentenceCounts& sentence = counts->sentences[s];
        place.output_hash =
            sentence.faults.empty()
                ? 0
                : sentence.output_hashes[sentence.choices[place.column]];
      }
    }
  }
  Random(options.seed).Shuffle(places);
  std::vector<StoredAnswer> sample;
  for (Place& place : places) {
    if (sample.size() == kSampleSize) break;
    std::string input = NoisyInput(*place.example, options, place.column);
    if (IsBlank(input) ||
        std::ranges::count(sample, input, &StoredAnswer::input) > 0)
      continue;
    if (!place.output_hash) {
      const std::optional<std::string> kept = system.journal->Recall(input);
      if (!kept) continue;
      place.output_hash = StableHash(*kept);
    }
    sample.push_back({std::move(input), *place.output_hash});
  }
  return sample;
}

absl::StatusOr<size_t> CountChanged(const System& system,
                                    const std::vector<StoredAnswer>& sample,
                                    const CallContext& call) {
  std::vector<std::string> inputs;
  inputs.reserve(sample.size());
  for (const StoredAnswer& answer : sample) inputs.push_back(answer.input);
  TD_ASSIGN_OR_RETURN(const std::vector<Translation> outputs,
                      system.journal
                          ? system.journal->AskAnew(inputs, call)
                          : system.translator->Translate(inputs, {}, call));
  size_t changed = 0;
  for (size_t i = 0; i < sample.size(); ++i)
    changed += StableHash(outputs[i].text) != sample[i].output_hash ? 1 : 0;
  return changed;
}

}  // namespace tokendrop
