#ifndef TOKENDROP_TEXT_HANDLING_REPAIRS_H_
#define TOKENDROP_TEXT_HANDLING_REPAIRS_H_

#include <string>
#include <string_view>

#include "text/handling/rules.h"

namespace tokendrop {

// In a sentence to repair, these stand for a code: one that the model will read
// as a word, and one that it will not see.
inline constexpr std::string_view kMasked = "\ufffc";
inline constexpr std::string_view kHidden = "\ufff9";

inline bool IsMask(char32_t c) { return c == U'\ufffc' || c == U'\ufff9'; }

// What was done to a sentence, as far as its translation should show it.
struct Repairs {
  bool in_capitals = false;

  // To a sentence that was otherwise written with care, or has markup.
  bool stop_added = false;

  bool operator==(const Repairs&) const = default;
};

// Rewrites `sentence` as the model's training text would have it. Every mask
// stays, and every glossary term can still be found. Words are mended only in a
// language that is known to be English. Only a whole sentence is given a first
// capital and a stop.
Repairs Repair(std::string& sentence, bool is_whole, const TextRules& rules);

}  // namespace tokendrop

#endif  // TOKENDROP_TEXT_HANDLING_REPAIRS_H_
