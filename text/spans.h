#ifndef TOKENDROP_TEXT_SPANS_H_
#define TOKENDROP_TEXT_SPANS_H_

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

namespace tokendrop {

// A stretch of text that is not language, and must be copied.
struct Span {
  enum Kind : uint8_t {
    kWord,   // A placeholder, URL, mail address, handle or code.
    kCount,  // A placeholder for a number.
    kEmoji,  // Or an emoticon. The sentence is whole without it.
    kTag,
  };

  size_t begin = 0;
  size_t end = 0;
  Kind kind = kWord;

  std::string_view In(std::string_view text) const {
    return text.substr(begin, end - begin);
  }
};

// In order, and apart. "<unk>" and a leading language tag are no spans.
std::vector<Span> FindSpans(std::string_view text);

// Sorts `spans`, and joins those that overlap.
void JoinOverlapping(std::vector<Span>& spans);

// Whether a program fills `span` in by its place among its kind, as with "%s".
bool IsFilledInOrder(std::string_view span);

}  // namespace tokendrop

#endif  // TOKENDROP_TEXT_SPANS_H_
