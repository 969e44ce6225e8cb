#include "core/aligned_text.h"

#include <algorithm>
#include <utility>

#include "core/status.h"
#include "core/unicode.h"

namespace tokendrop {
namespace {

// The number of the last line that is not blank.
size_t TextLength(const TextFile& file) {
  size_t length = file.lines.size();
  while (length > 0 && IsBlank(file.lines[length - 1])) --length;
  return length;
}

}  // namespace

absl::StatusOr<std::vector<TextFile>> ReadAligned(
    const std::vector<std::string>& paths, const std::string& encoding) {
  std::vector<TextFile> files;
  for (const std::string& path : paths) {
    TD_ASSIGN_OR_RETURN(TextFile file, ReadTextFile(path, encoding));
    if (file.lines.empty()) return Invalid(file.name, " is empty");
    files.push_back(std::move(file));
  }
  const TextFile& longest = *std::ranges::max_element(files, {}, TextLength);
  const size_t length = TextLength(longest);
  if (length == 0) return Invalid(longest.name, " has only blank lines");
  for (TextFile& file : files) {
    if (file.lines.size() < length) {
      return Invalid(longest.name, " has ", length, " lines but ", file.name,
                     " has ", file.lines.size(),
                     "; line N of one must go with line N of the other");
    }
    file.lines.resize(length);
  }
  return files;
}

}  // namespace tokendrop
