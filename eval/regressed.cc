#include "eval/regressed.h"

#include <algorithm>
#include <utility>

namespace tokendrop {
namespace {

std::vector<double> ChrfOfOutputs(const SentenceCounts& sentence) {
  std::vector<double> scores;
  scores.reserve(sentence.outputs.size());
  for (const OutputCounts& output : sentence.outputs)
    scores.push_back(Chrf(output.ToChrf()));
  return scores;
}

}  // namespace

std::vector<RegressedSentence> FindRegressed(const Counts& system,
                                             const Counts& baseline,
                                             const EvalOptions& options) {
  if (options.fragile_sentences == 0) return {};
  const std::vector<size_t> cells = options.DistinctCells();
  const size_t variants = options.variants;
  std::vector<FragileSentence> all;
  for (size_t s = 0; s < system.sentences.size(); ++s) {
    const SentenceCounts& own = system.sentences[s];
    const SentenceCounts& other = baseline.sentences[s];
    const std::vector<double> scores = ChrfOfOutputs(own);
    const std::vector<double> others = ChrfOfOutputs(other);
    const auto loss_in = [&](size_t column) {
      return others[other.choices[column]] - scores[own.choices[column]];
    };
    FragileSentence found{.index = own.index};
    double worst = 0;
    for (const size_t cell : cells) {
      const size_t first = cell * variants;
      for (size_t v = 0; v < variants; ++v) found.loss += loss_in(first + v);
      if (loss_in(first) <= worst) continue;
      worst = loss_in(first);
      found.column = first;
    }
    found.loss /= static_cast<double>(cells.size() * variants);
    if (found.loss > 0 && worst > 0) all.push_back(std::move(found));
  }
  std::ranges::stable_sort(all, std::greater(), &FragileSentence::loss);
  std::vector<RegressedSentence> most;
  for (FragileSentence& sentence : all) {
    if (std::ssize(most) == options.fragile_sentences) break;
    most.push_back({std::move(sentence)});
  }
  return most;
}

}  // namespace tokendrop
