#ifndef TOKENDROP_TEXT_HANDLING_REPAIRS_H_
#define TOKENDROP_TEXT_HANDLING_REPAIRS_H_

#include <string>
#include <string_view>

#include "text/handling/masked_text.h"

namespace tokendrop {

// Stands in a text for a span, a tag or "<unk>".
inline constexpr std::string_view kMasked = "\ufffc";

// What was done to a sentence, as far as its translation should show it.
struct Repairs {
  bool in_capitals = false;

  // To a sentence that was otherwise written with care.
  bool stop_added = false;

  bool operator==(const Repairs&) const = default;
};

// Rewrites `sentence` as the model's training text would have it. Every kMasked
// stays, and every glossary term can still be found. Words are mended only in a
// language that is known to be English. Only a whole sentence is given a first
// capital and a stop.
Repairs Repair(std::string& sentence, bool is_whole, const TextRules& rules);

}  // namespace tokendrop

#endif  // TOKENDROP_TEXT_HANDLING_REPAIRS_H_
