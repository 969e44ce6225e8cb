#ifndef TOKENDROP_EVAL_EVAL_OPTIONS_H_
#define TOKENDROP_EVAL_EVAL_OPTIONS_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/types/span.h"
#include "api/options.h"
#include "base/names.h"
#include "eval/metrics/bleu.h"
#include "text/noise/noise.h"

namespace tokendrop {

struct Example {
  int64_t index = 0;  // In the whole test set; it keys the noise.
  std::string source;
  std::vector<std::string> references;  // Equally many for every example.

  // `source` as someone really typed it: for every example, or for none.
  std::optional<std::string> noisy_source;
};

// Checks that there are examples, in UTF-8, with distinct indices and equally
// many references.
absl::Status CheckExamples(absl::Span<const Example> examples);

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
  NoiseKind noise;
  double rate = 0;

  bool operator==(const Cell&) const = default;
};

// What a robustness run measures. The defaults are those of the paper's
// Table 2.
struct EvalOptions {
  std::vector<NoiseKind> noises = {kUnkNoise};

  // Empty gives each kind its own: 0 and 1 for one that hits whole lines, and
  // 0, 0.05, 0.10 and 0.15 for any other.
  std::vector<double> rates;

  // Noisy copies of the test set for each cell. More steady the mean.
  int variants = 100;

  uint64_t seed = 1;
  NoiseUnit unit = NoiseUnit::kWord;
  BleuOptions bleu;  // Its `lowercase` applies to chrF too.

  // How many of the most fragile sentences to keep. Changes no score.
  int fragile_sentences = 5;

  // All systems share the search. The direction and the handling of text belong
  // to a system, and so are in no signature.
  TranslateOptions translate;

  // A user's lists for noise, or null. A saved report has only their hash.
  std::shared_ptr<const WordLists> lists;
  std::string lists_hash;

  void SetLists(WordLists words);

  // Puts given noise first, unless it is there.
  void AddGivenNoise();

  // Given noise has 0 and 1, whatever `rates` says.
  absl::Span<const double> RatesOf(NoiseKind noise) const;

  // Every rate of the first noise, then of the second, and so on.
  std::vector<Cell> Cells() const;

  // The places in Cells, without the repeats of the cell at rate 0, which is
  // the same for every kind.
  std::vector<size_t> DistinctCells() const;

  Cell CellOf(size_t column) const { return Cells()[column / variants]; }

  // Noisy inputs for each sentence, duplicates included: cells times variants.
  size_t Columns() const;
};

absl::Status Validate(const EvalOptions& options);

// Valid `options` as a run takes them, so that runs which measure the same have
// one signature. Only the best translation is scored. Given noise alone has one
// variant, as all would be alike. Rates that all kinds share are spelled out.
EvalOptions Settled(EvalOptions options);

// Whether all of `search` but the beam is at its default.
bool SetsOnlyBeam(const SearchOptions& search);

// Checks that a run has what its kinds of noise draw on, and uses what it has.
absl::Status CheckNoiseSources(const EvalOptions& options, bool has_twins);

// Names all that the scores depend on, but for the test set and the systems.
std::string Signature(const EvalOptions& options, int references,
                      std::string_view icu_version);

// The shortest text that reads back as `value`.
std::string FormatExactly(double value);

}  // namespace tokendrop

#endif  // TOKENDROP_EVAL_EVAL_OPTIONS_H_
