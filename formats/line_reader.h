#ifndef TOKENDROP_FORMATS_LINE_READER_H_
#define TOKENDROP_FORMATS_LINE_READER_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "formats/byte_source.h"

namespace tokendrop {

inline constexpr size_t kMaxLineBytes = 1 << 20;

// A format whose files are parsed whole.
struct DocumentKind {
  std::string_view name;
  size_t max_bytes = 0;
  std::string_view way_out = "split it, or convert it to TSV";  // Past that.
};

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

  // See OpenBytes.
  static absl::StatusOr<LineReader> FromBytes(std::string bytes,
                                              const std::string& name,
                                              const std::string& encoding);

  // Reads one line, or returns false at the end. Binary data, text in another
  // encoding and a line over kMaxLineBytes are errors that name the line.
  absl::StatusOr<bool> Next(std::string& line);

  // Whether Next would return without waiting for a pipe or a terminal.
  absl::StatusOr<bool> Ready();

  // The first bytes, by which to tell the format, before anything is read.
  // Waits until there are 64 KiB or the text ends.
  absl::StatusOr<std::string_view> Head();

  // The same, but waits only for the first line.
  absl::StatusOr<std::string_view> HeadSoFar();

  absl::StatusOr<std::vector<std::string>> RemainingLines();

  // The whole text, whose lines may be of any length. If it is not UTF-8, its
  // declaration gives the encoding.
  absl::StatusOr<std::string> Document(const DocumentKind& kind);

  const std::string& name() const { return name_; }
  bool has_mark() const { return source_->has_mark; }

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

}  // namespace tokendrop

#endif  // TOKENDROP_FORMATS_LINE_READER_H_
