#ifndef TOKENDROP_TEXT_FAULTS_H_
#define TOKENDROP_TEXT_FAULTS_H_

#include <string_view>
#include <vector>

#include "api/direction.h"
#include "api/translation.h"

namespace tokendrop {

inline constexpr size_t kMostWarningsOfAKind = 16;

// The faults that `translation` shows against its `source`, in the order of
// their kinds. docs/method.md gives the rules.
std::vector<Warning> FindFaults(std::string_view source,
                                std::string_view translation);

// The same, with the kinds that depend on the languages: changed units, lost
// content, and words that are not in the target language. A language is a
// primary code, or empty.
std::vector<Warning> CheckTranslation(std::string_view source,
                                      std::string_view translation,
                                      const Direction& languages);

// Adds those of `more` that are new, keeping the order and the limit of kinds.
void AddWarnings(const std::vector<Warning>& more,
                 std::vector<Warning>& warnings);

}  // namespace tokendrop

#endif  // TOKENDROP_TEXT_FAULTS_H_
