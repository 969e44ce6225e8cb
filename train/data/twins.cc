#include "train/data/twins.h"

#include <algorithm>
#include <map>

#include "core/unicode.h"

namespace tokendrop {
namespace {

constexpr char32_t kWordStart = U'\u2581';

struct Character {
  char32_t value = 0;
  int32_t piece = 0;
};

std::vector<Character> CharactersOf(absl::Span<const std::string> pieces) {
  std::vector<Character> characters;
  for (int32_t piece = 0; piece < std::ssize(pieces); ++piece) {
    for (const char32_t c : ToUtf32(Lowercase(pieces[piece])))
      characters.push_back({c, piece});
  }
  return characters;
}

}  // namespace

// The alignment is a longest common subsequence.
std::vector<int32_t> FindTwins(absl::Span<const std::string> noisy,
                               absl::Span<const std::string> clean) {
  const std::vector<Character> a = CharactersOf(noisy);
  const std::vector<Character> b = CharactersOf(clean);
  std::vector<int32_t> lengths((a.size() + 1) * (b.size() + 1));
  // Of what the two have in common from `i` and `j` on.
  const auto length = [&](size_t i, size_t j) -> int32_t& {
    return lengths[i * (b.size() + 1) + j];
  };
  for (size_t i = a.size(); i-- > 0;) {
    for (size_t j = b.size(); j-- > 0;) {
      length(i, j) = a[i].value == b[j].value
                         ? length(i + 1, j + 1) + 1
                         : std::max(length(i + 1, j), length(i, j + 1));
    }
  }
  std::vector<std::map<int32_t, int>> votes(noisy.size());
  for (size_t i = 0, j = 0; i < a.size() && j < b.size();) {
    if (a[i].value == b[j].value) {
      // A letter says more than a space.
      votes[a[i].piece][b[j].piece] += a[i].value == kWordStart ? 1 : 2;
      ++i;
      ++j;
    } else if (length(i + 1, j) >= length(i, j + 1)) {
      ++i;
    } else {
      ++j;
    }
  }
  std::vector<int32_t> twins;
  twins.reserve(noisy.size());
  for (const auto& counts : votes) {
    const auto best = std::ranges::max_element(
        counts, {}, [](const auto& vote) { return vote.second; });
    twins.push_back(best == counts.end() ? kNoTwin : best->first);
  }
  return twins;
}

}  // namespace tokendrop
