#ifndef TOKENDROP_FORMATS_DOCUMENTS_EDITS_H_
#define TOKENDROP_FORMATS_DOCUMENTS_EDITS_H_

#include <algorithm>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace tokendrop {

struct Edit {
  std::string_view part;  // Of the text. Empty for an insertion.
  std::string text;
};

// The parts must lie apart. Insertions at one place keep their order.
inline std::string Edited(std::string_view text, std::vector<Edit> edits) {
  std::ranges::stable_sort(edits, {}, [](const Edit& edit) {
    return std::pair(edit.part.data(), edit.part.size());
  });
  std::string result;
  size_t at = 0;
  for (const Edit& edit : edits) {
    const size_t begin = edit.part.data() - text.data();
    result.append(text.substr(at, begin - at)).append(edit.text);
    at = begin + edit.part.size();
  }
  return result.append(text.substr(at));
}

}  // namespace tokendrop

#endif  // TOKENDROP_FORMATS_DOCUMENTS_EDITS_H_
