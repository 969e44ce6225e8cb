#ifndef TOKENDROP_CLIENT_DOCUMENTS_XLIFF_UNITS_H_
#define TOKENDROP_CLIENT_DOCUMENTS_XLIFF_UNITS_H_

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "client/documents/xliff_file.h"

namespace tokendrop {

// What an update compares of a <trans-unit> or a <unit>.
struct XliffUnit {
  size_t element = 0;
  std::string_view id;
  std::string_view name;  // The program's own key for it; may be empty.

  // Alike however a tool has spelt, wrapped or segmented the text.
  std::string source;
  std::string target;

  bool is_translated = false;           // In any of its segments.
  std::vector<std::string_view> notes;  // With comments and alternatives.
};

// The units at any depth inside `element`, in order.
std::vector<XliffUnit> UnitsIn(const XliffFile& file, size_t element);

bool IsUnit(const XliffFile& file, size_t element);

// For each of `fresh`, the one of `old` that it takes the place of, or null.
// The best has the same id and source. The next has the same source, as when
// the units were numbered anew. The last has the same id, and another source.
std::vector<const XliffUnit*> Pair(const std::vector<XliffUnit>& fresh,
                                   const std::vector<XliffUnit>& old);

}  // namespace tokendrop

#endif  // TOKENDROP_CLIENT_DOCUMENTS_XLIFF_UNITS_H_
