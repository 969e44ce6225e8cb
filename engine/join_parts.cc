#include "engine/join_parts.h"

#include <algorithm>
#include <functional>

#include "base/unicode.h"

namespace tokendrop {
namespace {

// The source's spacing between two segments, unless it is merely its script's
// habit, in which case the target's script decides.
std::string_view Joint(std::string_view before, std::string_view gap,
                       std::string_view after) {
  if ((!gap.empty() && gap != " ") || before.empty() || after.empty()) {
    return gap;
  }
  return IsWrittenWithoutSpaces(LastCharacter(before)) &&
                 IsWrittenWithoutSpaces(FirstCharacter(after))
             ? ""
             : " ";
}

// One translation of each segment so far.
struct Combination {
  float score_sum = 0;
  size_t before = 0;  // Its place among the previous segment's combinations.
  size_t choice = 0;  // Its place among this segment's translations.
};

// The best `count` ways to follow one of `before` with one of `translations`.
std::vector<Combination> Combine(const std::vector<Combination>& before,
                                 const std::vector<Alternative>& translations,
                                 size_t count) {
  std::vector<Combination> all;
  for (size_t b = 0; b < before.size(); ++b) {
    for (size_t t = 0; t < translations.size(); ++t) {
      all.push_back({before[b].score_sum + translations[t].score, b, t});
    }
  }
  std::ranges::stable_sort(all, std::greater(), &Combination::score_sum);
  return {all.begin(),
          all.begin() + std::min<ptrdiff_t>(count, std::ssize(all))};
}

}  // namespace

std::vector<Alternative> JoinParts(absl::Span<const TranslatedPart> parts,
                                   std::string_view gap_after, size_t count) {
  std::vector<std::vector<Combination>> best = {{Combination{}}};
  for (const TranslatedPart& part : parts)
    best.push_back(Combine(best.back(), part.translations, count));
  std::vector<Alternative> ranked(best.back().size());
  std::vector<size_t> choices(parts.size());
  for (size_t rank = 0; rank < ranked.size(); ++rank) {
    for (size_t s = parts.size(), at = rank; s > 0; at = best[s--][at].before) {
      choices[s - 1] = best[s][at].choice;
    }
    std::string& joined = ranked[rank].text;
    for (size_t s = 0; s < parts.size(); ++s) {
      const std::string& part = parts[s].translations[choices[s]].text;
      joined += Joint(joined, parts[s].gap_before, part);
      joined += part;
    }
    joined += gap_after;
    ranked[rank].score = best.back()[rank].score_sum /
                         static_cast<float>(std::max<size_t>(parts.size(), 1));
  }
  return ranked;
}

}  // namespace tokendrop
