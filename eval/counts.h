#ifndef TOKENDROP_EVAL_COUNTS_H_
#define TOKENDROP_EVAL_COUNTS_H_

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "api/translation.h"
#include "eval/metrics/bleu.h"
#include "eval/metrics/chrf.h"
#include "eval/metrics/score_warnings.h"

// What a robustness run keeps. Every score, interval and comparison follows
// from these counts, so runs can be split, resumed and merged with no loss.
namespace tokendrop {

// One output of one sentence. Totals of n-grams follow from the lengths.
struct OutputCounts {
  uint32_t words = 0;
  uint32_t reference_words = 0;
  std::array<uint32_t, kBleuOrder> word_matches{};
  uint32_t characters = 0;
  uint32_t reference_characters = 0;
  std::array<uint32_t, kChrfOrder> character_matches{};
  std::array<uint32_t, kBleuOrder> clean_matches{};  // With the clean output.

  static OutputCounts From(const BleuCounts& bleu, const ChrfCounts& chrf,
                           const BleuCounts& against_clean);
  BleuCounts ToBleu() const;
  ChrfCounts ToChrf() const;

  // BLEU counts of this output with `clean` as its reference, and the reverse.
  BleuCounts AgainstClean(const OutputCounts& clean) const;
  BleuCounts CleanAgainst(const OutputCounts& clean) const;

  bool operator==(const OutputCounts&) const = default;
};

struct Exchange {
  std::string input;
  std::string output;

  bool operator==(const Exchange&) const = default;
};

struct SentenceCounts {
  int64_t index = 0;
  uint32_t units = 0;
  std::vector<uint64_t> changed_units;  // For each cell, over all variants.
  std::vector<OutputCounts> outputs;    // Distinct; the first is the clean one.
  std::vector<uint32_t> choices;        // For each column, its output.
  std::vector<Exchange> texts;          // For each column; kept on request.

  // Counts of format version 1 have none of these.
  uint64_t source_hash = 0;
  std::vector<uint64_t> output_hashes;  // For each output.
  std::vector<uint8_t> faults;  // For each column, a bit for each Fault.
  std::vector<double> metric;   // For each output, if one was run.

  bool operator==(const SentenceCounts&) const = default;
};

// A sentence that noise hurts, with the variant that hurts most.
struct FragileSentence {
  int64_t index = 0;
  uint32_t column = 0;

  // The mean loss of sentence chrF over all noisy variants. Without references,
  // chrF is against the clean output.
  double loss = 0;

  Exchange clean;
  Exchange noisy;

  bool operator==(const FragileSentence&) const = default;
};

// An output with a fault.
struct FaultExample {
  Fault kind = Fault::kNumbers;
  int64_t index = 0;
  uint32_t column = 0;
  Exchange exchange;
  std::string text;  // As in Warning.

  bool operator==(const FaultExample&) const = default;
};

inline constexpr int kExamplesOfAFault = 3;

// One system's counts on some sentences.
struct Counts {
  int64_t decoded = 0;  // Distinct inputs given to the system.
  std::vector<SentenceCounts> sentences;
  std::vector<FragileSentence> fragile;  // The most fragile first.

  RomanianSpelling in_clean_outputs;
  RomanianSpelling in_references;

  // The first sentences with each kind of fault.
  std::vector<FaultExample> faulty;

  // Takes in other sentences, and keeps the `most_fragile` of all. If that is
  // 0 it keeps no `faulty` either, so that no sentence is quoted.
  void Add(Counts other, int most_fragile);

  bool operator==(const Counts&) const = default;
};

}  // namespace tokendrop

#endif  // TOKENDROP_EVAL_COUNTS_H_
