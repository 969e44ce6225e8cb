#ifndef TOKENDROP_EVAL_METRICS_CHRF_H_
#define TOKENDROP_EVAL_METRICS_CHRF_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/types/span.h"
#include "eval/metrics/ngrams.h"

// chrF with sacreBLEU 2.6's defaults: character 6-grams, beta 2, no white
// space. A corpus's counts are the sum of its sentences' counts.
namespace tokendrop {

inline constexpr size_t kChrfOrder = 6;

struct ChrfCounts {
  std::array<int64_t, kChrfOrder> hypothesis{};
  std::array<int64_t, kChrfOrder> reference{};
  std::array<int64_t, kChrfOrder> matches{};

  // One sentence's, with no matches yet.
  static ChrfCounts ForLengths(size_t hypothesis_length,
                               size_t reference_length);

  ChrfCounts& operator+=(const ChrfCounts& other);
  bool operator==(const ChrfCounts&) const = default;
};

// The references of one sentence, prepared for scoring many outputs.
class ChrfReferences {
 public:
  ChrfReferences(absl::Span<const std::string> references, bool lowercase);

  // Against the reference that scores best, and the first of equals.
  ChrfCounts Count(std::string_view hypothesis) const;

 private:
  struct Reference {
    size_t length = 0;
    std::array<NgramCounts, kChrfOrder> ngrams;
  };

  bool lowercase_;
  std::vector<Reference> references_;
};

// From 0 to 100.
double Chrf(const ChrfCounts& counts);

}  // namespace tokendrop

#endif  // TOKENDROP_EVAL_METRICS_CHRF_H_
