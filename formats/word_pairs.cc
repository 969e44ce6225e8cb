#include "formats/word_pairs.h"

#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "base/unicode.h"
#include "formats/line_reader.h"

namespace tokendrop {
namespace {

// Spreadsheets put a cell in quotes, and double those inside it.
std::string TextOf(std::string_view cell) {
  cell = TrimBlank(cell);
  if (cell.size() > 2 && cell.starts_with('"') && cell.ends_with('"'))
    return absl::StrReplaceAll(cell.substr(1, cell.size() - 2),
                               {{"\"\"", "\""}});
  return std::string(cell);
}

// `Entry` is a struct of the two texts. `sides` names them for errors, as in "a
// term and its translation".
template <typename Entry>
absl::StatusOr<std::vector<Entry>> ReadWordPairs(const std::string& path,
                                                 const std::string& encoding,
                                                 const std::string& sides,
                                                 size_t most) {
  TD_ASSIGN_OR_RETURN(LineReader reader, LineReader::Open(path, encoding));
  std::vector<Entry> pairs;
  std::string line;
  for (int64_t number = 1;; ++number) {
    TD_ASSIGN_OR_RETURN(const bool more, reader.Next(line));
    if (!more) break;
    if (IsBlank(line)) continue;
    const std::vector<std::string_view> cells =
        absl::StrSplit(TrimBlank(line), '\t');
    const std::string place = absl::StrCat(reader.name(), " line ", number);
    if (cells.size() != 2)
      return Invalid(place, " must have ", sides,
                     ", with one tab between them");
    if (std::max(cells[0].size(), cells[1].size()) > kMaxTermBytes) {
      return Invalid(place, " has a side longer than the limit of ",
                     kMaxTermBytes, " bytes");
    }
    if (pairs.size() == most)
      return Invalid(reader.name(), " has more entries than the limit of ",
                     most);
    pairs.push_back({TextOf(cells[0]), TextOf(cells[1])});
  }
  if (pairs.empty()) return Invalid(reader.name(), " is empty");
  return pairs;
}

}  // namespace

absl::StatusOr<std::vector<Term>> ReadGlossary(const std::string& path) {
  return ReadWordPairs<Term>(path, "", "a term and its translation", kMaxTerms);
}

absl::StatusOr<std::vector<Spelling>> ReadSpellings(
    const std::string& path, const std::string& encoding) {
  if (path.empty()) return std::vector<Spelling>();
  return ReadWordPairs<Spelling>(
      path, encoding, "a wrong spelling and the right one", kMaxSpellings);
}

}  // namespace tokendrop
