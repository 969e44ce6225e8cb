#ifndef TOKENDROP_EVAL_METRICS_BLEU_H_
#define TOKENDROP_EVAL_METRICS_BLEU_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/types/span.h"
#include "eval/metrics/metric_tokenizer.h"
#include "eval/metrics/ngrams.h"

// BLEU as sacreBLEU 2.6 computes it. A corpus's counts are the sum of its
// sentences' counts.
namespace tokendrop {

inline constexpr size_t kBleuOrder = 4;

struct BleuOptions {
  MetricTokenizer tokenizer = MetricTokenizer::k13a;
  bool lowercase = false;

  // Scores as Moses's multi-bleu.perl: no smoothing, words split at ASCII white
  // space whatever `tokenizer` says, and only ASCII letters lower-cased.
  bool multi_bleu = false;

  bool operator==(const BleuOptions&) const = default;
};

struct BleuCounts {
  int64_t reference_length = 0;
  std::array<int64_t, kBleuOrder>
      totals{};  // totals[0] is the output's length.
  std::array<int64_t, kBleuOrder> matches{};

  BleuCounts& operator+=(const BleuCounts& other) {
    reference_length += other.reference_length;
    for (size_t n = 0; n < kBleuOrder; ++n) {
      totals[n] += other.totals[n];
      matches[n] += other.matches[n];
    }
    return *this;
  }
  bool operator==(const BleuCounts&) const = default;
};

// The references of one sentence, prepared for scoring many outputs.
class BleuReferences {
 public:
  BleuReferences(absl::Span<const std::string> references,
                 const BleuOptions& options);

  BleuCounts Count(std::string_view hypothesis) const;

 private:
  BleuOptions options_;
  absl::flat_hash_map<std::u32string, char32_t> word_numbers_;  // From 1.
  std::vector<int64_t> lengths_;
  std::array<NgramCounts, kBleuOrder> ngrams_;  // The most in any reference.
};

// From 0 to 100.
double Bleu(const BleuCounts& counts, const BleuOptions& options);

// "tok:13a|case:mixed|smooth:exp".
std::string Signature(const BleuOptions& options);

}  // namespace tokendrop

#endif  // TOKENDROP_EVAL_METRICS_BLEU_H_
