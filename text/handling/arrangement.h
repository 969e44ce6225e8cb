#ifndef TOKENDROP_TEXT_HANDLING_ARRANGEMENT_H_
#define TOKENDROP_TEXT_HANDLING_ARRANGEMENT_H_

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/types/span.h"
#include "text/handling/reading.h"

// Chooses the places of a sentence's codes in its translation. placement.h
// writes them there.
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

// A lone code, or a pair with all that lies in it. A footnote's mark is a
// pair around its word that has only a `close`.
struct Mark {
  const Code* code = nullptr;
  const Code* close = nullptr;
  size_t begin = 0;  // In the reading.
  size_t end = 0;
  std::string_view space_before;  // As typed, or empty.
  std::string_view space_after;
  int needs_words = 0;  // For itself, or for the pairs inside it.
  bool has_all_words = false;
  int phrase = -1;
  std::vector<Mark> inside;

  bool LeansForward() const {
    return !space_before.empty() && space_after.empty();
  }
};

// A stretch of a translation's tokens, and how well it suits a pair.
struct Window {
  size_t begin = 0;
  size_t end = 0;
  double score = 0;
};

using Placed = std::vector<std::pair<Window, const Mark*>>;

// Gives the tokens that each of `marks` goes before or around, in order. The
// marks lie in `words` of the reading, which `window` translates. Null if no
// word is left for a pair.
using Arrange = std::function<std::optional<Placed>(
    absl::Span<const Mark> marks, Window window, std::string_view words)>;

// For one translation of `reading`. The arguments must outlive the result.
Arrange ArrangerFor(const Reading& reading, absl::Span<const Written> tokens,
                    absl::Span<const Clue> clues);

// Where `tokens` have `words` just once, if those are names and numbers, which
// are not translated.
std::optional<Window> FindVerbatim(std::string_view words,
                                   absl::Span<const Written> tokens);

bool IsWordToken(std::string_view token);

}  // namespace tokendrop

#endif  // TOKENDROP_TEXT_HANDLING_ARRANGEMENT_H_
