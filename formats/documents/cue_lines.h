#ifndef TOKENDROP_FORMATS_DOCUMENTS_CUE_LINES_H_
#define TOKENDROP_FORMATS_DOCUMENTS_CUE_LINES_H_

#include <cstddef>
#include <string>
#include <vector>

#include "text/message/message.h"

namespace tokendrop {

// A line of subtitles that holds a part of a sentence.
struct LineShare {
  size_t width = 0;    // The characters that it showed.
  std::string before;  // All from the text of the line before to its own.
  bool starts_cue = false;
};

// Shares `translation` out among `lines`, in proportion to their widths, and by
// preference after punctuation.
//
//   lines         I have never | seen <i>such a big</i> dog.
//   translation   Ich habe nie <i>einen so großen</i> Hund gesehen.
//   result        Ich habe nie <i>einen</i> | <i>so großen</i> Hund gesehen.
//
// With too few words a cue gets fewer lines, or else shows those of the cue
// before it once more. New text is escaped for WebVTT if `is_vtt`.
std::string ShareOut(const std::vector<Part>& translation,
                     const std::vector<LineShare>& lines, bool is_vtt);

}  // namespace tokendrop

#endif  // TOKENDROP_FORMATS_DOCUMENTS_CUE_LINES_H_
