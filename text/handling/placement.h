#ifndef TOKENDROP_TEXT_HANDLING_PLACEMENT_H_
#define TOKENDROP_TEXT_HANDLING_PLACEMENT_H_

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "absl/types/span.h"

namespace tokendrop {

// A token of a translation.
struct Piece {
  std::string gap;   // Before it.
  std::string key;   // As the model wrote it, in lower case.
  std::string text;  // As it comes out.

  // For each phrase, how much less likely the model finds this token when the
  // phrase is hidden from it, in nats. Empty if that is not known.
  std::vector<float> reliance;
};

// Something that the model did not see, and that goes back into its
// translation: at one point, or as a pair of tags around some words.
struct Mark {
  std::string text;
  size_t at = 0;  // In the text that the model saw.
  bool space_before = false;
  bool space_after = false;
  bool is_space = false;  // It stands in the place of one.

  // Only for a pair.
  std::string close;
  size_t end = 0;
  int phrase = -1;  // Which translation is that of its words, if any.
  std::vector<Mark> inside;
};

// Finds where a point of a source lies in its translation: next to a word that
// both have once, or else as far through the one as through the other.
class Landmarks {
 public:
  Landmarks(std::string_view source, absl::Span<const Piece> pieces);

  // How many pieces come before the point `at` of the source.
  size_t Place(size_t at, bool leans_forward) const;

 private:
  std::string_view source_;
  std::vector<std::string_view> tokens_;
  std::vector<int> same_;        // For each token, its piece, or -1.
  std::vector<size_t> offsets_;  // Of each piece, and of the end.
  size_t last_place_ = 0;        // Before the final punctuation.
};

// Joins `pieces`, with each of `marks` once and well nested. A pair goes around
// the words that rely on its own, and that are like them or like their
// translation among `phrases`.
std::string PlaceMarks(std::string_view source, absl::Span<const Piece> pieces,
                       absl::Span<const Mark> marks,
                       absl::Span<const std::string> phrases);

}  // namespace tokendrop

#endif  // TOKENDROP_TEXT_HANDLING_PLACEMENT_H_
