#include "engine/reliance.h"

#include <string>

#include "text/tokens.h"

namespace tokendrop {

std::vector<std::vector<float>> Reliance(const Hypothesis& translation,
                                         const Tokenizer& tokenizer) {
  const std::vector<std::vector<float>>& scores = translation.rescored;
  if (scores.empty()) return {};
  const absl::Span<const TokenId> ids = translation.ids;
  const std::string text = tokenizer.Decode(ids);
  const std::vector<std::string_view> words = SplitTokens(text);
  std::vector losses(scores.size() - 1, std::vector<float>(words.size()));
  size_t word = 0;
  for (size_t i = 0; i < ids.size() && !words.empty(); ++i) {
    const size_t end = tokenizer.Decode(ids.first(i + 1)).size();
    while (word + 1 < words.size() &&
           OffsetOf(words[word], text) + words[word].size() < end) {
      ++word;
    }
    for (size_t row = 0; row < losses.size(); ++row)
      losses[row][word] += scores[0][i] - scores[row + 1][i];
  }
  return losses;
}

}  // namespace tokendrop
