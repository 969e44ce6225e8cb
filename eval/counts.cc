#include "eval/counts.h"

#include <algorithm>
#include <iterator>
#include <utility>

namespace tokendrop {
namespace {

BleuCounts Expand(uint32_t words, uint32_t reference_words,
                  const std::array<uint32_t, kBleuOrder>& matches) {
  BleuCounts counts{.reference_length = reference_words};
  for (size_t n = 0; n < kBleuOrder; ++n) {
    counts.totals[n] = NgramTotal(words, n + 1);
    counts.matches[n] = matches[n];
  }
  return counts;
}

}  // namespace

OutputCounts OutputCounts::From(const BleuCounts& bleu, const ChrfCounts& chrf,
                                const BleuCounts& against_clean) {
  OutputCounts counts{
      .words = static_cast<uint32_t>(bleu.totals[0]),
      .reference_words = static_cast<uint32_t>(bleu.reference_length),
      .characters = static_cast<uint32_t>(chrf.hypothesis[0]),
      .reference_characters = static_cast<uint32_t>(chrf.reference[0])};
  std::ranges::copy(bleu.matches, counts.word_matches.begin());
  std::ranges::copy(chrf.matches, counts.character_matches.begin());
  std::ranges::copy(against_clean.matches, counts.clean_matches.begin());
  return counts;
}

BleuCounts OutputCounts::ToBleu() const {
  return Expand(words, reference_words, word_matches);
}

ChrfCounts OutputCounts::ToChrf() const {
  auto counts = ChrfCounts::ForLengths(characters, reference_characters);
  std::ranges::copy(character_matches, counts.matches.begin());
  return counts;
}

BleuCounts OutputCounts::AgainstClean(const OutputCounts& clean) const {
  return Expand(words, clean.words, clean_matches);
}

// Clipped matches are the same in both directions.
BleuCounts OutputCounts::CleanAgainst(const OutputCounts& clean) const {
  return Expand(clean.words, words, clean_matches);
}

void Counts::Add(Counts other, int most_fragile) {
  decoded += other.decoded;
  in_clean_outputs += other.in_clean_outputs;
  in_references += other.in_references;
  std::ranges::move(other.sentences, std::back_inserter(sentences));
  std::ranges::move(other.fragile, std::back_inserter(fragile));
  std::ranges::sort(fragile, {}, [](const FragileSentence& sentence) {
    return std::pair(-sentence.loss, sentence.index);
  });
  if (std::ssize(fragile) > most_fragile) fragile.resize(most_fragile);

  std::ranges::move(other.faulty, std::back_inserter(faulty));
  if (most_fragile == 0) faulty.clear();
  std::ranges::sort(faulty, {}, [](const FaultExample& example) {
    return std::pair(example.kind, example.index);
  });
  std::array<int, kFaults> kept{};
  std::erase_if(faulty, [&kept](const FaultExample& example) {
    return ++kept[static_cast<size_t>(example.kind)] > kExamplesOfAFault;
  });
}

}  // namespace tokendrop
