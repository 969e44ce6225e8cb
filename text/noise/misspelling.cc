#include "text/noise/misspelling.h"

#include <algorithm>
#include <array>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "absl/types/span.h"
#include "base/segmentation.h"
#include "base/unicode.h"

namespace tokendrop {
namespace {

using Characters = std::vector<std::string_view>;

// Each row sits half a key to the right of the one above.
constexpr std::array<std::string_view, 3> kKeyRows = {"qwertyuiop", "asdfghjkl",
                                                      "zxcvbnm"};

std::string NeighbouringKeys(char key) {
  constexpr std::pair<int, int> kSteps[] = {{0, -1}, {0, 1},  {-1, 0},
                                            {-1, 1}, {1, -1}, {1, 0}};
  std::string neighbours;
  for (size_t row = 0; row < kKeyRows.size(); ++row) {
    const size_t column = kKeyRows[row].find(key);
    if (column == std::string_view::npos) continue;
    for (const auto& [down, right] : kSteps) {
      // A step off the top or the left wraps to a huge index.
      const size_t r = row + down;
      const size_t c = column + right;
      if (r < kKeyRows.size() && c < kKeyRows[r].size()) {
        neighbours += kKeyRows[r][c];
      }
    }
  }
  return neighbours;
}

}  // namespace

Letters::Letters(std::string_view sentence) {
  for (const std::string_view c : SplitCharacters(sentence)) {
    if (!IsLetterOrDigit(FirstCharacter(c))) continue;
    std::vector<size_t>& places = others_before_[c];
    places.push_back(letters_.size() - places.size());
    letters_.push_back(c);
  }
}

std::string_view Letters::OtherThan(std::string_view avoid,
                                    Random& random) const {
  const auto found = others_before_.find(avoid);
  absl::Span<const size_t> avoided;
  if (found != others_before_.end()) avoided = found->second;
  if (letters_.size() == avoided.size()) return avoid == "e" ? "a" : "e";
  const size_t chosen = random.Below(letters_.size() - avoided.size());
  return letters_[chosen + (std::ranges::upper_bound(avoided, chosen) -
                            avoided.begin())];
}

std::string MakeTypo(std::string_view word, const Letters& letters,
                     Random& random) {
  Characters characters = SplitCharacters(word);
  const size_t size = characters.size();
  // Deleting a word's only character would be the `delete` noise.
  const size_t edit = random.Below(size > 1 ? 3 : 2);
  const auto at =
      characters.begin() +
      static_cast<ptrdiff_t>(random.Below(edit == 0 ? size + 1 : size));
  if (edit == 0) {
    characters.insert(at, letters.OtherThan("", random));
  } else if (edit == 1) {
    *at = letters.OtherThan(*at, random);
  } else {
    characters.erase(at);
  }
  return absl::StrJoin(characters, "");
}

std::string PressNeighbouringKey(std::string_view word, Random& random) {
  Characters letters = SplitCharacters(word);
  std::erase_if(letters, [](std::string_view c) {
    return c.size() != 1 || !absl::ascii_isalpha(c[0]);
  });
  std::string result(word);
  if (letters.empty()) return result;
  char& key =
      result[letters[random.Below(letters.size())].data() - word.data()];
  const std::string neighbours = NeighbouringKeys(absl::ascii_tolower(key));
  const char pressed = neighbours[random.Below(neighbours.size())];
  key = absl::ascii_isupper(key) ? absl::ascii_toupper(pressed) : pressed;
  return result;
}

std::string Scramble(std::string_view word, Random& random) {
  Characters characters = SplitCharacters(word);
  std::string result(word);
  if (characters.size() < 4) return result;
  auto inner = absl::MakeSpan(characters).subspan(1, characters.size() - 2);
  // A shuffle may change nothing, and for "book" always does.
  for (int tries = 0; tries < 16 && result == word; ++tries) {
    random.Shuffle(inner);
    result = absl::StrJoin(characters, "");
  }
  return result;
}

std::string ChangeCase(std::string_view word, Random& random) {
  const size_t initial = SplitCharacters(word).front().size();
  std::vector<std::string> forms = {
      Lowercase(word), Uppercase(word),
      Uppercase(word.substr(0, initial)) + Lowercase(word.substr(initial))};
  std::erase(forms, word);
  return forms.empty() ? std::string(word) : forms[random.Below(forms.size())];
}

std::string StripAccents(std::string_view word) {
  // Other scripts' marks are vowels or parts of letters, not accents.
  std::u32string characters = ToUtf32(Decompose(word));
  const bool found = std::erase_if(characters, [](char32_t c) {
                       return c >= 0x300 && c <= 0x36f;
                     }) > 0;
  return found && !characters.empty() ? Compose(ToUtf8(characters))
                                      : std::string(word);
}

}  // namespace tokendrop
