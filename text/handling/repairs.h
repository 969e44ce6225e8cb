#ifndef TOKENDROP_TEXT_HANDLING_REPAIRS_H_
#define TOKENDROP_TEXT_HANDLING_REPAIRS_H_

#include <cstdint>
#include <string>
#include <string_view>

#include "text/handling/rules.h"

namespace tokendrop {

// In a sentence to repair, these stand for a code: one that the model will read
// as a word, and one that it will not see.
inline constexpr std::string_view kMasked = "\ufffc";
inline constexpr std::string_view kHidden = "\ufff9";

inline bool IsMask(char32_t c) { return c == U'\ufffc' || c == U'\ufff9'; }

// How something that is translated alone stands in its sentence. By default it
// is all of it.
struct Edges {
  enum Kind : uint8_t {
    kOwn,    // Its writer began or ended the sentence there.
    kStop,   // It lies between two sentences that no mark parts.
    kComma,  // It lies between two clauses.
    kOpen,   // It was cut there for its length.
  };

  Kind start = kOwn;
  Kind end = kOwn;
  bool is_careless = false;  // As the sentence's start shows.
};

// What was done to a sentence, as far as its translation should show it.
struct Repairs {
  bool in_capitals = false;

  // To a sentence that was otherwise written with care, or has markup.
  bool stop_added = false;

  bool stop_for_comma = false;  // The model reads a clause as a sentence.

  bool operator==(const Repairs&) const = default;
};

// Rewrites `sentence` as the model's training text would have it. Every mask
// stays, and every glossary term can still be found. Words are mended only in a
// language that is known to be English. Its `edges` decide on a first capital
// and a stop. `quoting` is that of the sentence with no masks.
Repairs Repair(std::string& sentence, const TextRules& rules, Edges edges = {},
               Quoting quoting = Quoting::kProse);

}  // namespace tokendrop

#endif  // TOKENDROP_TEXT_HANDLING_REPAIRS_H_
