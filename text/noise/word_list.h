#ifndef TOKENDROP_TEXT_NOISE_WORD_LIST_H_
#define TOKENDROP_TEXT_NOISE_WORD_LIST_H_

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"

namespace tokendrop {

struct Spelling {
  std::string wrong;
  std::string right;
};

inline constexpr size_t kMaxSpellings = 200'000;

// The wrong ways to write some words and phrases.
class WordList {
 public:
  static constexpr size_t kLongestPhrase = 4;  // In words.

  WordList() = default;

  // Refuses too many spellings, and a side that is blank or too long.
  static absl::StatusOr<WordList> Create(std::vector<Spelling> spellings);

  // Case and the form of an apostrophe do not matter in `right`.
  absl::Span<const std::string> WrongFormsOf(std::string_view right) const;

  const std::vector<Spelling>& spellings() const { return spellings_; }

 private:
  std::vector<Spelling> spellings_;
  absl::flat_hash_map<std::string, std::vector<std::string>> wrong_forms_;
};

// A user's lists.
struct WordLists {
  WordList misspellings;
  WordList informal;  // Added to BuiltInInformal().

  // If not, noise leaves English chat spellings out. They would turn the German
  // "was" into "wuz".
  bool may_be_english = true;

  // English as it is written in chat, or no words. The list is model-written.
  const WordList& BuiltInInformal() const;

  // The same lists for text in `language`, which is empty if unknown.
  WordLists For(std::string_view language) const;

  std::string Hash() const;
};

}  // namespace tokendrop

#endif  // TOKENDROP_TEXT_NOISE_WORD_LIST_H_
