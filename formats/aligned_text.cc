#include "formats/aligned_text.h"

#include <algorithm>
#include <map>
#include <utility>

#include "absl/strings/str_join.h"
#include "base/status.h"
#include "base/unicode.h"
#include "formats/file_format.h"
#include "formats/sgml.h"

namespace tokendrop {
namespace {

// The number of the last line that is not blank.
size_t TextLength(const Side& side) {
  size_t length = side.lines.size();
  while (length > 0 && IsBlank(side.lines[length - 1])) --length;
  return length;
}

absl::Status OrderLike(const Side& model, Side& side) {
  if (side.keys == model.keys) return absl::OkStatus();
  std::multimap<std::string, size_t> positions;
  for (size_t i = 0; i < side.keys.size(); ++i)
    positions.emplace(side.keys[i], i);
  std::vector<std::string> lines;
  for (const std::string& key : model.keys) {
    const auto found = positions.lower_bound(key);
    if (found == positions.end() || found->first != key) {
      return Invalid("segment ", key, " is in ", model.name, " but not in ",
                     side.name);
    }
    lines.push_back(std::move(side.lines[found->second]));
    positions.erase(found);
  }
  if (!positions.empty()) {
    return Invalid("segment ", positions.begin()->first, " is in ", side.name,
                   " but not in ", model.name);
  }
  side.lines = std::move(lines);
  side.keys = model.keys;
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::vector<Side>> ReadSides(const std::string& path,
                                            const std::string& encoding) {
  TD_ASSIGN_OR_RETURN(LineReader reader, LineReader::Open(path, encoding));
  return ReadSides(reader);
}

absl::StatusOr<std::vector<Side>> ReadSides(LineReader& reader) {
  TD_ASSIGN_OR_RETURN(const std::string_view head, reader.Head());
  const FileFormat format = FormatOf(head);
  if (format == FileFormat::kParallelXml || format == FileFormat::kPo) {
    return Invalid(reader.name(), " is ",
                   format == FileFormat::kPo ? "a gettext catalogue"
                                             : "TMX, XLIFF or WMT XML",
                   ", which has both sides in a file; give it as --data");
  }
  std::vector<Side> sides = {{.name = reader.name()}};
  TD_ASSIGN_OR_RETURN(sides[0].lines, reader.RemainingLines());
  if (sides[0].lines.empty()) return Invalid(reader.name(), " is empty");
  if (format != FileFormat::kSgml) return sides;

  TD_ASSIGN_OR_RETURN(
      sides,
      About(reader.name(), ParseSgml(absl::StrJoin(sides[0].lines, "\n"))));
  for (Side& side : sides) side.name = reader.name();
  return sides;
}

absl::Status Align(std::vector<Side>& sides) {
  const Side* keyed = nullptr;
  for (Side& side : sides) {
    if (side.keys.empty()) continue;
    if (keyed == nullptr) keyed = &side;
    TD_RETURN_IF_ERROR(OrderLike(*keyed, side));
  }
  const Side& longest = *std::ranges::max_element(sides, {}, TextLength);
  const size_t length = TextLength(longest);
  if (length == 0) return Invalid(longest.name, " has only blank lines");
  for (Side& side : sides) {
    if (side.lines.size() < length) {
      return Invalid(longest.name, " has ", length, " lines but ", side.name,
                     " has ", side.lines.size(),
                     "; line N of one must go with line N of the other");
    }
    side.lines.resize(length);
  }
  return absl::OkStatus();
}

}  // namespace tokendrop
