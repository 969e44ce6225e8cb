#ifndef TOKENDROP_TRAIN_DATA_TEXT_NOISE_H_
#define TOKENDROP_TRAIN_DATA_TEXT_NOISE_H_

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "base/random.h"
#include "text/noise/noise.h"
#include "train/data/repairer.h"

namespace tokendrop {

struct NoiseLevel {
  NoiseKind kind{"social"};
  double rate = 1;  // As in an evaluation.
};

// From "KIND" or "KIND=RATE" each, or the one word "none". The usual rate is 1
// for a kind that hits lines, and 0.1 for the others.
absl::StatusOr<std::vector<NoiseLevel>> ParseNoise(
    absl::Span<const std::string> texts);

// "social=1,keyboard=0.1", or "none".
std::string NoiseName(absl::Span<const NoiseLevel> levels);

struct TextNoiseOptions {
  // Each is applied to a line with probability `share`, in this order.
  std::vector<NoiseLevel> levels;
  double share = 0.5;

  // So many of the noisy lines are then repaired, as they would be when served.
  double repair_share = 0;

  std::shared_ptr<const WordLists> lists = std::make_shared<WordLists>();
};

// Errors name the flag.
absl::Status Validate(const TextNoiseOptions& options);

// Misspells training sentences with the evaluation's own noise. For one thread.
class TextNoise {
 public:
  // `language` is the source's, or empty.
  TextNoise(TextNoiseOptions options, const Vocabularies& vocabularies,
            const std::string& language);

  // Placeholders, URLs and the like stay as they are.
  std::string Apply(std::string text, Random& random) const;

  // The same for a sentence with its end token. It stays clean if noise would
  // leave it empty, or over `max_length` pieces.
  std::vector<TokenId> Apply(absl::Span<const TokenId> clean, int max_length,
                             Random& random) const;

 private:
  TextNoiseOptions options_;
  std::shared_ptr<const Tokenizer> tokenizer_;
  Repairer repair_;
};

}  // namespace tokendrop

#endif  // TOKENDROP_TRAIN_DATA_TEXT_NOISE_H_
