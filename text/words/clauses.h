#ifndef TOKENDROP_TEXT_WORDS_CLAUSES_H_
#define TOKENDROP_TEXT_WORDS_CLAUSES_H_

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "absl/types/span.h"

// Where clauses start in English that has no punctuation, by its little words.
namespace tokendrop {

// What a word may be in a clause, as a set of bits.
using WordRoles = uint16_t;

// Case, apostrophes and the signs around `word` do not count.
WordRoles RolesOf(std::string_view word);

struct ClauseStart {
  // 4 before "but i", 3 before "i", 2 before "because i", 1 before "and", and
  // below 0 after a word such as "the" or "to".
  int likelihood = 0;

  bool is_sentence = false;  // It is not joined to what goes before.
};

// For the place before `words[at]`, which is not the first.
ClauseStart EnglishClauseAt(absl::Span<const WordRoles> words, size_t at);

// As "can you" and "how do" do.
bool StartsEnglishQuestion(std::string_view sentence);

}  // namespace tokendrop

#endif  // TOKENDROP_TEXT_WORDS_CLAUSES_H_
