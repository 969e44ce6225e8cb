#ifndef TOKENDROP_TEXT_HANDLING_PLACEMENT_H_
#define TOKENDROP_TEXT_HANDLING_PLACEMENT_H_

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/types/span.h"
#include "text/handling/reading.h"

namespace tokendrop {

// A token of a translation.
struct Written {
  std::string_view gap;   // Before it.
  std::string_view word;  // As the model wrote it.

  // What comes out: the variable that it stands for, or else this text.
  const Code* code = nullptr;
  std::string text;
};

// What the model has said about the words inside a pair.
struct Clue {
  std::string translation;  // Of those words alone.

  // For each token, how much less likely the model finds it when those words
  // are hidden, in nats. Empty if that is not known.
  std::vector<float> losses;
};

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
  // A lone code, or a pair with all that lies in it. A footnote's mark is a
  // pair around its word that has only a `close`.
  struct Mark {
    const Code* code = nullptr;
    const Code* close = nullptr;
    size_t begin = 0;  // In the reading.
    size_t end = 0;
    bool space_before = false;
    bool space_after = false;
    int needs_words = 0;  // For itself, or for the pairs inside it.
    bool has_all_words = false;
    int phrase = -1;
    std::vector<Mark> inside;
  };
  class Arranger;
  class Writer;

  void FindWords(Mark& pair, const Mark& parent) const;

  const Reading* reading_;
  std::vector<Mark> marks_;
};

}  // namespace tokendrop

#endif  // TOKENDROP_TEXT_HANDLING_PLACEMENT_H_
