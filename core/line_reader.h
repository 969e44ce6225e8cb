#ifndef TOKENDROP_CORE_LINE_READER_H_
#define TOKENDROP_CORE_LINE_READER_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "core/byte_source.h"

namespace tokendrop {

inline constexpr size_t kMaxLineBytes = 1 << 20;

// Reads the lines of a text as valid UTF-8, in constant memory.
//
// A line ends at LF, without the CRs just before it. A CR elsewhere ends a line
// only in a text that has no LF in its first kMaxLineBytes. No other character
// ends one, so a stray control code cannot put two files out of step.
class LineReader {
 public:
  // See OpenText for `path` and `encoding`.
  static absl::StatusOr<LineReader> Open(const std::string& path,
                                         const std::string& encoding);

  // Reads one line, or returns false at the end. Binary data, text in another
  // encoding and a line over kMaxLineBytes are errors that name the line.
  absl::StatusOr<bool> Next(std::string& line);

  // Whether Next would return without waiting for a pipe or a terminal.
  absl::StatusOr<bool> Ready();

  const std::string& name() const { return name_; }

 private:
  LineReader(std::unique_ptr<ByteSource> source, std::string name,
             std::string encoding);

  absl::Status Fill();
  size_t FindLineEnd();

  std::unique_ptr<ByteSource> source_;
  std::string name_;
  std::string encoding_;
  std::string buffer_;
  size_t position_ = 0;  // Of the next line in `buffer_`.
  int64_t lines_read_ = 0;
  bool ended_ = false;
  bool cr_ends_lines_ = false;
};

// Checks that `text`, found at `place` ("a.txt line 3"), is UTF-8 text. If not,
// the error guesses its encoding from `sample`, a longer stretch around it.
// `encoding` is the one that the user declared, if any.
absl::Status CheckIsText(std::string_view text, std::string_view place,
                         std::string_view sample, std::string_view encoding);

struct TextFile {
  std::string name;
  std::vector<std::string> lines;
};

// Reads all the lines of a file.
absl::StatusOr<TextFile> ReadTextFile(const std::string& path,
                                      const std::string& encoding);

}  // namespace tokendrop

#endif  // TOKENDROP_CORE_LINE_READER_H_
