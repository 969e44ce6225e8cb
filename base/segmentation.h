#ifndef TOKENDROP_BASE_SEGMENTATION_H_
#define TOKENDROP_BASE_SEGMENTATION_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

// Words and sentences by ICU's rules. Texts must be valid UTF-8. The views
// returned are in order, not empty, and point into the text given; only blank
// characters lie between and around them.
namespace tokendrop {

// In any text to translate, stands for one unknown word.
inline constexpr std::string_view kUnknownWord = "<unk>";

// Punctuation marks are words too, and Chinese is split by dictionary. "<unk>"
// is one word, as is a leading language tag such as ">>ron<<".
std::vector<std::string_view> SplitWords(std::string_view text);

// Characters as readers see them: a letter with its accents, or a whole emoji.
std::vector<std::string_view> SplitCharacters(std::string_view text);

// Every line break ends a sentence; the abbreviations of `language` do not. An
// empty or unknown `language` gets English's. It gives up once `stop` says so.
std::vector<std::string_view> SplitSentences(
    std::string_view text, const std::string& language,
    const std::function<bool()>& stop = {});

// What a word is when a point follows it. A sentence never ends after a title,
// and seldom after another abbreviation. `word` is in lower case.
enum class ShortForm : uint8_t { kNone, kTitle, kOther };
ShortForm ShortFormOf(std::string_view word);

// No text has more sentences than this, which is far quicker to find.
size_t MostSentences(std::string_view text);

// The length of the language tag that `text` starts with, or 0.
size_t LanguageTagLength(std::string_view text);

// A text with the stretches of it that noise may hit.
struct TextUnits {
  struct Unit {
    size_t begin = 0;
    size_t size = 0;
  };

  std::string text;
  std::vector<Unit> units;
  bool whole_words = false;  // As opposed to pieces of words.

  std::string_view operator[](size_t i) const {
    return std::string_view(text).substr(units[i].begin, units[i].size);
  }

  // Adds `part`, a view into `text` that lies after the last unit.
  void Add(std::string_view part) {
    units.push_back({.begin = static_cast<size_t>(part.data() - text.data()),
                     .size = part.size()});
  }
};

// `text`, composed so that NFD gets the same noise as NFC, with its words as
// units, but for a language tag.
TextUnits WordUnits(std::string_view text);

}  // namespace tokendrop

#endif  // TOKENDROP_BASE_SEGMENTATION_H_
