#include "train/harden/held_out.h"

#include <map>
#include <utility>

#include "absl/strings/str_format.h"
#include "eval/metrics/bleu.h"

namespace tokendrop {
namespace {

std::string NameOf(size_t row) {
  return row == 0 ? "clean" : NoiseName({kWatchedNoise[row]});
}

}  // namespace

absl::StatusOr<ParallelText> Translated(const std::vector<std::string>& sources,
                                        const Engine& engine,
                                        const Direction& direction) {
  TD_ASSIGN_OR_RETURN(auto translations,
                      engine.Translate(sources, {direction, {.beam = 1}}));
  ParallelText text{.sources = sources};
  for (Translation& one : translations)
    text.targets.push_back(std::move(one.text));
  return text;
}

absl::StatusOr<std::vector<double>> ScoreHeldOut(
    const Engine& engine, const TranslateOptions& options,
    const ParallelText& text, const std::string& target_language) {
  const WordLists lists = WordLists().For(options.direction.source);
  // Noise leaves many short lines as they are, and those are translated once.
  std::map<std::string, size_t> numbers;
  std::vector<std::string> distinct;
  std::vector<size_t> variants;
  for (size_t line = 0; line < text.sources.size(); ++line) {
    const TextUnits words = WordUnits(text.sources[line]);
    for (size_t row = 0; row < kWatchedNoise.size(); ++row) {
      const auto [kind, rate] = kWatchedNoise[row];
      const auto [found, is_new] = numbers.try_emplace(
          AddNoise(words, kind, rate, {.sentence = line, .variant = row},
                   {.lists = &lists})
              .text,
          distinct.size());
      if (is_new) distinct.push_back(found->first);
      variants.push_back(found->second);
    }
  }
  TD_ASSIGN_OR_RETURN(const std::vector<Translation> translations,
                      engine.Translate(distinct, options));

  const BleuOptions bleu{.tokenizer =
                             ChooseTokenizer(target_language, text.targets)};
  std::array<BleuCounts, kWatchedNoise.size()> counts;
  auto variant = variants.begin();
  for (const std::string& target : text.targets) {
    const BleuReferences references({target}, bleu);
    for (BleuCounts& sum : counts)
      sum += references.Count(translations[*variant++].text);
  }
  std::vector<double> scores;
  scores.reserve(counts.size());
  for (const BleuCounts& sum : counts) scores.push_back(Bleu(sum, bleu));
  return scores;
}

std::string ScoresInALine(absl::Span<const double> scores, bool with_clean) {
  std::string line;
  for (size_t row = with_clean ? 0 : 1; row < scores.size(); ++row) {
    absl::StrAppendFormat(&line, "%s%s %.1f", line.empty() ? "" : ", ",
                          NameOf(row), scores[row]);
  }
  return line;
}

}  // namespace tokendrop
