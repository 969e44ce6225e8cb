#ifndef TOKENDROP_TEXT_MEASURES_H_
#define TOKENDROP_TEXT_MEASURES_H_

#include <string>
#include <string_view>
#include <vector>

#include "api/direction.h"

namespace tokendrop {

// How the units and currencies of a translation differ from its source's.
struct UnitDifference {
  // A quantity whose unit has given way to another of its kind.
  struct Lost {
    std::string_view quantity;  // "8 feet" or "£4", in the source.
    std::string_view unit;      // Within that.

    // The target language's word for the unit. Empty for a sign, such as "£".
    std::string name;
  };

  std::vector<Lost> lost;

  // Views into the translation: units that it has more often than the source,
  // of a kind that the source measures something in.
  std::vector<std::string_view> added;
};

// Knows lengths, weights, volumes, areas, temperatures and the main currencies,
// by ICU's names for them. A language is a primary code, or empty. Thread-safe.
UnitDifference CompareUnits(std::string_view source,
                            std::string_view translation,
                            const Direction& languages);

}  // namespace tokendrop

#endif  // TOKENDROP_TEXT_MEASURES_H_
