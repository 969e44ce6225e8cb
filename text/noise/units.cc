#include "text/noise/units.h"

#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/unicode.h"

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
    if (!IsBlank(gap)) {  // It holds a code.
      absl::StrAppend(&result, IsBlank(FirstCharacter(gap)) ? "" : left_gap,
                      gap, units[i]);
      left_gap = {};
      continue;
    }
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

using Units = std::vector<std::string>;

// Calls `change(all units, the place of one, random)` for each unit that is
// hit. It returns whether it changed anything. `moves` says whether units can
// get new neighbours.
template <typename Change>
NoisyText Hit(const TextUnits& clean, double rate, const NoiseKey& key,
              bool moves, Change change) {
  Units units(clean.units.size());
  for (size_t i = 0; i < units.size(); ++i) units[i] = clean[i];
  int changed = 0;
  for (size_t i = 0; i < units.size(); ++i) {
    Random random = Random::For({key.seed, key.sentence, key.variant, i});
    if (random.Uniform() < rate && change(units, i, random)) ++changed;
  }
  if (changed == 0) return {.text = clean.text};
  return {.text = Assemble(clean, units, moves && clean.whole_words),
          .changed_units = changed};
}

}  // namespace

NoisyText RespellUnits(const TextUnits& clean, double rate, const NoiseKey& key,
                       Respelling respell) {
  return Hit(clean, rate, key, /*moves=*/false,
             [&](Units& units, size_t i, Random& random) {
               // An unknown word has no spelling.
               if (clean[i] != kUnknownWord)
                 units[i] = respell(clean[i], random);
               return units[i] != clean[i];
             });
}

NoisyText DeleteUnits(const TextUnits& clean, double rate,
                      const NoiseKey& key) {
  return Hit(clean, rate, key, /*moves=*/true,
             [](Units& units, size_t i, Random&) {
               return !std::exchange(units[i], "").empty();
             });
}

NoisyText SwapUnits(const TextUnits& clean, double rate, const NoiseKey& key) {
  return Hit(clean, rate, key, /*moves=*/true,
             [](Units& units, size_t i, Random&) {
               if (i + 1 == units.size() || units[i] == units[i + 1])
                 return false;
               std::swap(units[i], units[i + 1]);
               return true;
             });
}

}  // namespace tokendrop
