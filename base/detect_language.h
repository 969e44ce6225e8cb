#ifndef TOKENDROP_BASE_DETECT_LANGUAGE_H_
#define TOKENDROP_BASE_DETECT_LANGUAGE_H_

#include <string>
#include <string_view>

#include "absl/types/span.h"

// Tells languages apart, with CLD2. A language is given by any of its names,
// and found as its CommonCode. Texts should hold no addresses or tags. Each
// function reads only so much of a text, and is thread-safe.
namespace tokendrop {

struct DetectedLanguage {
  std::string code;

  // The percentage of the text that is in it, halved if the text is too short
  // to be sure. It is 0 if the text gives no sign at all.
  int confidence = 0;

  bool is_plain = false;  // The text is long enough, and has few other words.
};

// The likeliest language of `text`, where most texts are in `usual`. Names and
// labels with no word in lower case count as that. `usual` may be empty.
DetectedLanguage DetectLanguage(std::string_view text, std::string_view usual);

// The language that a sentence or a post is plainly in, if that is not
// `expected`. It is empty when the text may well be in `expected`: when it is
// too short to tell, mixed, or in a close relative of it, and when the detector
// does not know `expected`.
std::string OtherLanguageOfText(std::string_view text,
                                std::string_view expected);

// The same for a whole file, of which lines from all over are read. As a file
// may be refused for it, this needs more evidence.
std::string OtherLanguageOf(absl::Span<const std::string> lines,
                            std::string_view expected);

}  // namespace tokendrop

#endif  // TOKENDROP_BASE_DETECT_LANGUAGE_H_
