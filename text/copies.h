#ifndef TOKENDROP_TEXT_COPIES_H_
#define TOKENDROP_TEXT_COPIES_H_

#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

#include "api/direction.h"
#include "api/translation.h"

namespace tokendrop {

// A stretch of a translation that is not in the target language.
struct Untranslated {
  std::string_view text;
  std::vector<std::string_view> words;  // Those of `text` that have letters.

  // kCopies, or kLanguage if they are not the source's words. Null for a label
  // that may well be the same in both languages.
  std::optional<Fault> fault;
};

// Finds a translation that is its source, one that is in another language, or
// the longest run of words that it has copied. Names are rightly copied, so
// only words in lower case count. Finds nothing unless the target is known, and
// differs from the source. A language is a primary code, or empty.
std::optional<Untranslated> FindUntranslated(std::string_view source,
                                             std::string_view translation,
                                             const Direction& languages);

}  // namespace tokendrop

#endif  // TOKENDROP_TEXT_COPIES_H_
