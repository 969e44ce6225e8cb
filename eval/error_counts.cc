#include "eval/error_counts.h"

#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"

namespace tokendrop {
namespace {

constexpr size_t kSourcesOfACollapse = 5;

// The outputs that have collapsed in one column.
absl::flat_hash_set<uint64_t> Collapsed(
    absl::Span<const SentenceCounts> sentences, size_t column) {
  const size_t least =
      std::clamp<size_t>(sentences.size() / 2 + 1, 2, kSourcesOfACollapse);
  absl::flat_hash_set<std::pair<uint64_t, uint64_t>> seen;
  absl::flat_hash_map<uint64_t, size_t> sources;
  absl::flat_hash_set<uint64_t> collapsed;
  for (const SentenceCounts& sentence : sentences) {
    const uint64_t output = sentence.output_hashes[sentence.choices[column]];
    if (seen.emplace(output, sentence.source_hash).second &&
        ++sources[output] >= least)
      collapsed.insert(output);
  }
  return collapsed;
}

}  // namespace

std::string ErrorName(size_t kind) {
  return kind < kFaults ? std::string(kFaultNames.names[kind]) : "any";
}

bool HasFaults(absl::Span<const SentenceCounts> sentences) {
  return std::ranges::none_of(sentences, [](const SentenceCounts& sentence) {
    return sentence.faults.empty();
  });
}

ErrorShares ErrorsInCell(absl::Span<const SentenceCounts> sentences,
                         const EvalOptions& options, size_t cell,
                         std::vector<FaultExample>& examples) {
  ErrorShares shares;
  for (std::vector<double>& kind : shares) kind.resize(sentences.size());
  for (uint32_t column = cell * options.variants;
       column < (cell + 1) * options.variants; ++column) {
    const absl::flat_hash_set<uint64_t> collapsed =
        Collapsed(sentences, column);
    for (size_t s = 0; s < sentences.size(); ++s) {
      const SentenceCounts& sentence = sentences[s];
      unsigned faults = sentence.faults[column];
      if (collapsed.contains(
              sentence.output_hashes[sentence.choices[column]])) {
        faults |= 1U << static_cast<unsigned>(Fault::kCollapsed);
        if (std::ranges::count(examples, Fault::kCollapsed,
                               &FaultExample::kind) < kExamplesOfAFault)
          examples.push_back({.kind = Fault::kCollapsed,
                              .index = sentence.index,
                              .column = column});
      }
      if (faults != 0) faults |= 1U << kFaults;
      for (size_t kind = 0; kind < kErrorKinds; ++kind)
        shares[kind][s] += faults >> kind & 1;
    }
  }
  for (std::vector<double>& kind : shares) {
    for (double& share : kind) share /= options.variants;
  }
  return shares;
}

}  // namespace tokendrop
