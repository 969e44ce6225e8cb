#ifndef TOKENDROP_TEXT_SPANS_H_
#define TOKENDROP_TEXT_SPANS_H_

#include <cstddef>
#include <cstdint>
#include <functional>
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

    // Only FindAllSpans gives the rest.
    kName,      // Of a file, a flag or something in a program: "max_size".
    kRaised,    // Or lowered: "⁹", "₂", "™".
    kStress,    // The stars or underscores before stressed words,
    kUnstress,  // and after them. Each may lack the other.
    kColumn,    // A tab, or spaces that do its job.
  };

  size_t begin = 0;
  size_t end = 0;
  Kind kind = kWord;

  std::string_view In(std::string_view text) const {
    return text.substr(begin, end - begin);
  }
};

// In order, and apart. "<unk>" is no span. Takes linear time, and stops soon
// after `most`, or after `stop` has said so.
std::vector<Span> FindAllSpans(std::string_view text, size_t most = -1,
                               const std::function<bool()>& stop = {});

// Those that noise spares, and that an evaluation looks for.
std::vector<Span> FindSpans(std::string_view text);

// Sorts `spans`, and joins those that overlap.
void JoinOverlapping(std::vector<Span>& spans);

// Whether a program fills `span` in by its place among its kind, as with "%s".
bool IsFilledInOrder(std::string_view span);

// Whether a placeholder's name suggests a number, as in "{itemCount}".
bool NamesANumber(std::string_view placeholder);

}  // namespace tokendrop

#endif  // TOKENDROP_TEXT_SPANS_H_
