#include "eval/metrics/bleu.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/unicode.h"

namespace tokendrop {
namespace {

std::vector<std::u32string> Words(std::string_view text,
                                  const BleuOptions& options) {
  if (!options.multi_bleu) {
    return options.lowercase
               ? TokenizeForMetric(Lowercase(text), options.tokenizer)
               : TokenizeForMetric(text, options.tokenizer);
  }
  // The Perl script reads bytes, so it knows only ASCII's spaces and cases.
  std::vector<std::u32string> words;
  for (const std::string_view word : absl::StrSplit(
           text, absl::ByAnyChar(" \t\n\v\f\r"), absl::SkipEmpty())) {
    words.push_back(options.lowercase ? ToUtf32(absl::AsciiStrToLower(word))
                                      : ToUtf32(word));
  }
  return words;
}

}  // namespace

BleuReferences::BleuReferences(absl::Span<const std::string> references,
                               const BleuOptions& options)
    : options_(options) {
  for (const std::string& reference : references) {
    std::u32string numbers;
    for (const std::u32string& word : Words(reference, options_)) {
      const auto next = static_cast<char32_t>(word_numbers_.size() + 1);
      numbers += word_numbers_.try_emplace(word, next).first->second;
    }
    lengths_.push_back(std::ssize(numbers));
    for (size_t n = 0; n < kBleuOrder; ++n) {
      for (const auto& [ngram, count] : CountNgrams(numbers, n + 1)) {
        int& most = ngrams_[n][ngram];
        most = std::max(most, count);
      }
    }
  }
}

BleuCounts BleuReferences::Count(std::string_view hypothesis) const {
  std::u32string numbers;
  for (const std::u32string& word : Words(hypothesis, options_)) {
    const auto found = word_numbers_.find(word);
    numbers += found == word_numbers_.end() ? U'\0' : found->second;
  }
  BleuCounts counts;
  for (size_t n = 0; n < kBleuOrder; ++n) {
    counts.totals[n] = NgramTotal(numbers.size(), n + 1);
    counts.matches[n] = ClippedMatches(numbers, n + 1, ngrams_[n]);
  }
  // The closest length counts, and the shorter of two equally close.
  if (!lengths_.empty()) {
    counts.reference_length = std::ranges::min(lengths_, {}, [&](int64_t size) {
      return std::pair(std::abs(size - counts.totals[0]), size);
    });
  }
  return counts;
}

double Bleu(const BleuCounts& counts, const BleuOptions& options) {
  if (counts.matches[0] == 0 || counts.totals[kBleuOrder - 1] == 0) return 0;
  double log_precisions = 0;
  double smoothed = 1;
  for (size_t n = 0; n < kBleuOrder; ++n) {
    auto matches = static_cast<double>(counts.matches[n]);
    if (counts.matches[n] == 0) {
      if (options.multi_bleu) return 0;
      // NIST smoothing: half a match, then a quarter, and so on.
      smoothed /= 2;
      matches = smoothed;
    }
    log_precisions += std::log(matches / static_cast<double>(counts.totals[n]));
  }
  const double log_brevity =
      std::min(0.0, 1 - static_cast<double>(counts.reference_length) /
                            static_cast<double>(counts.totals[0]));
  return 100 * std::exp(log_brevity + log_precisions / kBleuOrder);
}

std::string Signature(const BleuOptions& options) {
  return absl::StrCat("tok:",
                      options.multi_bleu
                          ? "multi-bleu"
                          : kMetricTokenizerNames.Name(options.tokenizer),
                      "|case:", options.lowercase ? "lc" : "mixed",
                      "|smooth:", options.multi_bleu ? "none" : "exp");
}

}  // namespace tokendrop
