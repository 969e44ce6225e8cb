#include "eval/run/quotes.h"

#include <algorithm>

namespace tokendrop {

void Quotes::Keep(const Counts& counts, const EvalOptions& options) {
  const std::vector<Cell> cells = options.Cells();
  const std::vector<size_t> distinct = options.DistinctCells();
  for (const SentenceCounts& sentence : counts.sentences) {
    if (sentence.texts.empty()) continue;
    auto& texts = texts_[sentence.index];
    texts.clear();
    for (const size_t cell : distinct)
      texts.emplace_back(cells[cell], sentence.texts[cell * options.variants]);
  }
}

absl::Status Quotes::AskFor(const Chunk& examples, const System& system,
                            const EvalOptions& options,
                            const CallContext& call) {
  // A variant's noise does not depend on which others there are.
  EvalOptions first = system.Own(options);
  first.variants = 1;
  if (std::ranges::count(first.Cells(), 0.0, &Cell::rate) == 0)
    first.rates.push_back(0);
  TD_ASSIGN_OR_RETURN(const Counts counts,
                      system.Count(examples, first, /*keep_texts=*/true, call));
  Keep(counts, first);
  return absl::OkStatus();
}

const Exchange* Quotes::Find(int64_t sentence, const Cell& cell) const {
  const auto found = texts_.find(sentence);
  if (found == texts_.end()) return nullptr;
  for (const auto& [own, exchange] : found->second) {
    if (own == cell || (own.rate == 0 && cell.rate == 0)) return &exchange;
  }
  return nullptr;
}

void Quote(const Example& example, const Cell& cell, const Quotes& own,
           const Quotes& baseline, RegressedSentence& sentence) {
  sentence.reference = example.references[0];
  sentence.clean.input = example.source;
  if (const Exchange* clean = own.Find(example.index, Cell()))
    sentence.clean = *clean;
  if (const Exchange* noisy = own.Find(example.index, cell))
    sentence.noisy = *noisy;
  if (const Exchange* other = baseline.Find(example.index, cell))
    sentence.baseline_output = other->output;
}

}  // namespace tokendrop
