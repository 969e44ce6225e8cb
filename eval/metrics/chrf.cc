#include "eval/metrics/chrf.h"

#include "base/unicode.h"
#include "eval/metrics/metric_tokenizer.h"

namespace tokendrop {
namespace {

std::u32string Characters(std::string_view text, bool lowercase) {
  std::u32string result = lowercase ? ToUtf32(Lowercase(text)) : ToUtf32(text);
  std::erase_if(result, IsPythonSpace);
  return result;
}

}  // namespace

ChrfCounts ChrfCounts::ForLengths(size_t hypothesis_length,
                                  size_t reference_length) {
  ChrfCounts counts;
  // sacreBLEU counts no n-grams of an order that the reference is too short
  // for.
  for (size_t n = 0; n < kChrfOrder && n < reference_length; ++n) {
    counts.hypothesis[n] = NgramTotal(hypothesis_length, n + 1);
    counts.reference[n] = NgramTotal(reference_length, n + 1);
  }
  return counts;
}

ChrfCounts& ChrfCounts::operator+=(const ChrfCounts& other) {
  for (size_t n = 0; n < kChrfOrder; ++n) {
    hypothesis[n] += other.hypothesis[n];
    reference[n] += other.reference[n];
    matches[n] += other.matches[n];
  }
  return *this;
}

ChrfReferences::ChrfReferences(absl::Span<const std::string> references,
                               bool lowercase)
    : lowercase_(lowercase) {
  for (const std::string& text : references) {
    const std::u32string characters = Characters(text, lowercase);
    Reference& reference = references_.emplace_back();
    reference.length = characters.size();
    for (size_t n = 0; n < kChrfOrder; ++n) {
      reference.ngrams[n] = CountNgrams(characters, n + 1);
    }
  }
}

ChrfCounts ChrfReferences::Count(std::string_view hypothesis) const {
  const std::u32string characters = Characters(hypothesis, lowercase_);
  ChrfCounts best;
  double best_score = -1;
  for (const Reference& reference : references_) {
    auto counts = ChrfCounts::ForLengths(characters.size(), reference.length);
    for (size_t n = 0; n < kChrfOrder; ++n) {
      counts.matches[n] =
          ClippedMatches(characters, n + 1, reference.ngrams[n]);
    }
    if (const double score = Chrf(counts); score > best_score) {
      best_score = score;
      best = counts;
    }
  }
  return best;
}

double Chrf(const ChrfCounts& counts) {
  double precision = 0;
  double recall = 0;
  int orders = 0;
  for (size_t n = 0; n < kChrfOrder; ++n) {
    if (counts.hypothesis[n] == 0 || counts.reference[n] == 0) continue;
    const auto matches = static_cast<double>(counts.matches[n]);
    precision += matches / static_cast<double>(counts.hypothesis[n]);
    recall += matches / static_cast<double>(counts.reference[n]);
    ++orders;
  }
  if (precision + recall == 0) return 0;
  precision /= orders;
  recall /= orders;
  constexpr double kBetaSquared = 4;
  return 100 * ((1 + kBetaSquared) * precision * recall /
                (kBetaSquared * precision + recall));
}

}  // namespace tokendrop
