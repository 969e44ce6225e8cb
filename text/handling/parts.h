#ifndef TOKENDROP_TEXT_HANDLING_PARTS_H_
#define TOKENDROP_TEXT_HANDLING_PARTS_H_

#include <string_view>
#include <vector>

#include "text/handling/rules.h"

// Finds what is translated at once in an outline whose codes are settled. All
// parts are views into its text that cut no code.
namespace tokendrop {

// Its sentences, lines or blocks, as the rules have it.
std::vector<std::string_view> SplitParts(const Outline& outline,
                                         const TextRules& rules,
                                         const CallContext& call);

// `part` without what can be copied at its ends: spaces, a list's bullet,
// emoji, and tags around all of it. Empty if it has nothing to translate.
std::string_view CoreOf(std::string_view part, const Outline& outline,
                        const TextRules& rules);

// `core` cut between pairs that are labels, as the links of a menu are. Empty
// if it has no such pairs.
std::vector<std::string_view> SplitLabels(std::string_view core,
                                          const Outline& outline);

// Where to cut a `core` that is too much for the model. 0 if it cannot be cut.
size_t CutPoint(std::string_view core, const Outline& outline);

}  // namespace tokendrop

#endif  // TOKENDROP_TEXT_HANDLING_PARTS_H_
