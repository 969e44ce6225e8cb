#ifndef TOKENDROP_TEXT_HANDLING_PLACEMENT_H_
#define TOKENDROP_TEXT_HANDLING_PLACEMENT_H_

#include <cstddef>
#include <optional>
#include <vector>

#include "absl/types/span.h"
#include "text/handling/arrangement.h"

namespace tokendrop {

// The codes of a sentence that the model did not see.
class Marks {
 public:
  struct Phrase {
    size_t begin = 0;  // In the reading.
    size_t end = 0;
  };

  // `reading` must outlive this.
  Marks(const Reading& reading, const Outline& outline);

  // The pairs that need a Clue to be found among `tokens`.
  std::vector<Phrase> ChoosePhrases(absl::Span<const Written> tokens);

  // Joins `tokens`, with each code once and pairs well nested. `clues` has one
  // for each Phrase. Null if no word is left for a pair that had some.
  std::optional<Pieces> Place(absl::Span<const Written> tokens,
                              absl::Span<const Clue> clues) const;

 private:
  void FindWords(Mark& pair, const Mark& parent) const;

  const Reading* reading_;
  std::vector<Mark> marks_;
};

}  // namespace tokendrop

#endif  // TOKENDROP_TEXT_HANDLING_PLACEMENT_H_
