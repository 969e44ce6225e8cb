#ifndef TOKENDROP_EVAL_EVAL_OPTIONS_H_
#define TOKENDROP_EVAL_EVAL_OPTIONS_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/types/span.h"
#include "core/direction.h"
#include "core/names.h"
#include "eval/metrics/bleu.h"
#include "eval/noise/noise.h"

namespace tokendrop {

struct Example {
  int64_t index = 0;  // In the whole test set; it keys the noise.
  std::string source;
  std::vector<std::string> references;  // Equally many for every example.
};

// Identifies the texts of a test set.
std::string TestSetHash(absl::Span<const Example> examples);

// Goes by the first references if the language is unknown.
MetricTokenizer ChooseTokenizer(std::string_view target_language,
                                absl::Span<const Example> examples);

enum class NoiseUnit : uint8_t { kWord, kPiece };
inline constexpr EnumNames<NoiseUnit, 2> kNoiseUnitNames{"unit",
                                                         {"word", "piece"}};

// One kind of noise at one rate: a cell of a system's row in the table.
struct Cell {
  NoiseKind noise = NoiseKind::kUnk;
  double rate = 0;
};

// What a robustness run measures. The defaults are those of the paper's
// Table 2.
struct EvalOptions {
  std::vector<NoiseKind> noises = {NoiseKind::kUnk};
  std::vector<double> rates = {0, 0.05, 0.10, 0.15};

  // Noisy copies of the test set for each cell. More steady the mean.
  int variants = 100;

  uint64_t seed = 1;
  NoiseUnit unit = NoiseUnit::kWord;
  int beam = 4;
  BleuOptions bleu;  // Its `lowercase` applies to chrF too.

  // How many of the most fragile sentences to keep. Changes no score.
  int fragile_sentences = 5;

  // As in SearchOptions. It belongs to a system, whose hash covers it, and so
  // is in no signature.
  Direction direction;

  // Every rate of the first noise, then of the second, and so on.
  std::vector<Cell> Cells() const;

  Cell CellOf(size_t column) const { return Cells()[column / variants]; }

  // Noisy inputs for each sentence, duplicates included: cells times variants.
  size_t Columns() const { return noises.size() * rates.size() * variants; }
};

absl::Status Validate(const EvalOptions& options);

// Names all that the scores depend on, but for the test set and the systems.
std::string Signature(const EvalOptions& options, int references,
                      std::string_view icu_version);

// The shortest text that reads back as `value`.
std::string FormatExactly(double value);

}  // namespace tokendrop

#endif  // TOKENDROP_EVAL_EVAL_OPTIONS_H_
