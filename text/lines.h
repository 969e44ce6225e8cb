#ifndef TOKENDROP_TEXT_LINES_H_
#define TOKENDROP_TEXT_LINES_H_

#include <algorithm>
#include <string_view>
#include <vector>

// The lines of a document, each of which ends at LF, CR LF or CR. They are
// views into it, without those ends.
namespace tokendrop {

// Takes the first off `text`.
inline std::string_view TakeLine(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
  text.remove_prefix(line.size());
  text.remove_prefix(
      std::min<size_t>(text.starts_with("\r\n") ? 2 : 1, text.size()));
  return line;
}

// The last is what follows the last end of a line, and may be empty.
inline std::vector<std::string_view> SplitLines(std::string_view text) {
  std::vector<std::string_view> lines;
  do {
    lines.push_back(TakeLine(text));
  } while (lines.back().end() != text.end());
  return lines;
}

}  // namespace tokendrop

#endif  // TOKENDROP_TEXT_LINES_H_
