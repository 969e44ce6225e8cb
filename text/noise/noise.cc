#include "text/noise/noise.h"

#include <utility>
#include <vector>

#include "base/random.h"
#include "base/segmentation.h"
#include "base/unicode.h"
#include "text/noise/careless.h"
#include "text/noise/misspelling.h"

namespace tokendrop {
namespace {

bool NeedsSpaceToStayApart(char32_t c) {
  return IsLetterOrDigit(c) && !IsWrittenWithoutSpaces(c);
}

// Puts `units` in the places of the clean ones. An empty unit takes one of its
// gaps with it. With `keep_apart`, words that come to touch get a space.
std::string Assemble(const TextUnits& clean,
                     const std::vector<std::string>& units, bool keep_apart) {
  const std::string_view text = clean.text;
  std::string result(text.substr(0, clean.units[0].begin));
  const size_t lead = result.size();
  size_t end = lead;          // Of the last clean unit passed.
  std::string_view left_gap;  // Before the units just deleted.
  bool last_changed = false;
  for (size_t i = 0; i < units.size(); ++i) {
    std::string_view gap = text.substr(end, clean.units[i].begin - end);
    end = clean.units[i].begin + clean.units[i].size;
    const bool changed = units[i] != clean[i];
    const bool new_neighbours = std::exchange(last_changed, changed) || changed;
    if (units[i].empty()) {
      if (left_gap.empty()) left_gap = gap;
      continue;
    }
    const char32_t first = FirstCharacter(units[i]);
    if (gap.empty() && IsLetterOrDigit(first)) gap = left_gap;
    if (gap.empty() && keep_apart && new_neighbours &&
        NeedsSpaceToStayApart(first) &&
        NeedsSpaceToStayApart(LastCharacter(result))) {
      gap = " ";
    }
    if (result.size() > lead) result += gap;
    result += units[i];
    left_gap = {};
  }
  return result.append(text.substr(end));
}

std::string Corrupt(std::string_view word, NoiseKind kind,
                    const Letters& letters, Random& random) {
  if (kind == NoiseKind::kUnk) return std::string(kUnknownWord);
  if (kind == NoiseKind::kDelete) return "";
  if (word == kUnknownWord) return std::string(word);  // It has no spelling.
  switch (kind) {
    case NoiseKind::kTypo:
      return MakeTypo(word, letters, random);
    case NoiseKind::kKeyboard:
      return PressNeighbouringKey(word, random);
    case NoiseKind::kScramble:
      return Scramble(word, random);
    case NoiseKind::kCase:
      return ChangeCase(word, random);
    default:
      return StripAccents(word);
  }
}

}  // namespace

NoisyText AddNoise(const TextUnits& clean, NoiseKind kind, double rate,
                   const NoiseKey& key, const NoiseSources& sources) {
  if (kind > NoiseKind::kStripAccents)
    return AddCarelessNoise(clean, kind, rate, key, sources);
  std::vector<std::string> units(clean.units.size());
  for (size_t i = 0; i < units.size(); ++i) units[i] = clean[i];
  const Letters letters(
      kind == NoiseKind::kTypo && rate > 0 ? clean.text : std::string_view());
  int changed = 0;
  for (size_t i = 0; i < units.size(); ++i) {
    Random random = Random::For({key.seed, key.sentence, key.variant, i});
    if (random.Uniform() >= rate) continue;
    if (kind != NoiseKind::kSwapWords) {
      units[i] = Corrupt(clean[i], kind, letters, random);
      if (units[i] != clean[i]) ++changed;
    } else if (i + 1 < units.size() && units[i] != units[i + 1]) {
      std::swap(units[i], units[i + 1]);
      ++changed;
    }
  }
  if (changed == 0) return {.text = clean.text};
  const bool moves =
      kind == NoiseKind::kDelete || kind == NoiseKind::kSwapWords;
  return {.text = Assemble(clean, units, moves && clean.whole_words),
          .changed_units = changed};
}

}  // namespace tokendrop
