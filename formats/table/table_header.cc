#include "formats/table/table_header.h"

#include <functional>

#include "absl/strings/ascii.h"
#include "base/language.h"

namespace tokendrop {
namespace {

using Row = TableRow;
using Rows = absl::Span<const Row>;

constexpr size_t kHeaderSearchRows = 10;
constexpr size_t kSampleRows = 50;

// "It" and "Es" are words as well as language codes.
bool MayBeWord(std::string_view name) {
  return name.size() <= 3 && Lowercase(name) != name && Uppercase(name) != name;
}

bool IsLanguageCode(std::string_view cell) {
  return cell.substr(0, cell.find_first_of("-_")).size() <= 3 &&
         cell.size() <= 12 && !MayBeWord(cell) &&
         !PrimaryLanguage(cell).empty();
}

// Too long for a column's name, or ending as a sentence does.
bool IsSentence(std::string_view cell) {
  constexpr std::u32string_view kEnds = U".!?…。！？؟।\"”";
  return std::ranges::count(cell, ' ') >= 3 || cell.size() > 40 ||
         kEnds.find(LastCharacter(cell)) != std::u32string_view::npos;
}

// The cells of one column in the rows that differ from a possible header.
class OtherCells {
 public:
  OtherCells(Rows sample, const Row& header, size_t column) {
    for (const Row& row : sample) {
      if (row.fields.size() <= column || IsBlank(row.fields[column]) ||
          &row == &header || row.fields == header.fields) {
        continue;
      }
      cells_.push_back(TrimBlank(row.fields[column]));
    }
  }

  using Test = std::function<bool(std::string_view)>;
  bool Any(const Test& test) const { return std::ranges::any_of(cells_, test); }
  bool Half(const Test& test) const {
    return !cells_.empty() &&
           2 * std::ranges::count_if(cells_, test) >= std::ssize(cells_);
  }
  bool All(const Test& test) const {
    return cells_.size() > 1 && std::ranges::all_of(cells_, test);
  }

 private:
  std::vector<std::string_view> cells_;
};

// Taking a row for the header drops the rows above it, so `below_data` asks for
// more proof.
bool HasKnownNames(Rows sample, const Row& row, const ColumnWishes& wishes,
                   bool below_data) {
  int proof = 0;
  for (size_t i = 0; i < row.fields.size(); ++i) {
    const Column column = ColumnNamed(row.fields[i]);
    const std::string name = Lowercase(column.name);
    const auto is_named = [&](const std::string& wish) {
      return !std::ranges::all_of(wish, absl::ascii_isdigit) &&
             Lowercase(wish) == name;
    };
    if (is_named(wishes.source_column) ||
        std::ranges::any_of(wishes.target_columns, is_named)) {
      return true;
    }
    int weight = name == "id" || name == "sentence" ? 1 : 0;
    if (column.role == Role::kSource || column.role == Role::kTarget) {
      weight = below_data ? 1 : 2;
    } else if (column.role != Role::kUnknown) {
      weight = 1;
    } else if (!column.language.empty()) {
      weight = below_data && MayBeWord(column.name) ? 0 : 1;
    }
    // Among others like it, "en" is a row's language and not a column's.
    const auto is_alike = [&](std::string_view cell) {
      return cell == column.name ||
             (IsLanguageCode(column.name) && IsLanguageCode(cell));
    };
    if (weight > 0 && !OtherCells(sample, row, i).Half(is_alike)) {
      proof += weight;
    }
  }
  return proof >= 2 && row.Filled() >= 2;
}

// Whether the first of `rows` has short names over columns of sentences, of ids
// or of language codes.
bool StandsOut(Rows rows) {
  const Row& row = rows[0];
  if (row.Width() < 3) return false;
  int proof = 0;
  for (size_t i = 0; i < row.Width(); ++i) {
    const std::string_view name = TrimBlank(row.fields[i]);
    if (name.empty()) continue;
    const OtherCells below(rows, row, i);
    const bool over_ids = below.All(IsId);
    const bool over_codes = below.All(IsLanguageCode);
    if (IsSentence(name) ||
        below.Any([&](std::string_view cell) { return cell == name; }) ||
        (below.Half(IsId) && std::ranges::any_of(name, absl::ascii_isdigit))) {
      return false;
    }
    if ((over_ids && !IsId(name)) || (over_codes && !IsLanguageCode(name))) {
      proof += 2;
    } else if (below.Half(IsSentence)) {
      ++proof;
    }
  }
  return proof >= 2;
}

}  // namespace

std::optional<Row> TakeHeader(Rows& rows, const ColumnWishes& wishes,
                              std::optional<bool> has_header, Columns& table) {
  const Rows sample = rows.subspan(0, kSampleRows);
  const Rows top = rows.subspan(0, kHeaderSearchRows);
  const auto* full = std::ranges::find_if(
      top, [](const Row& row) { return row.Filled() > 1; });
  const auto* first = std::ranges::find_if(top, [&](const Row& row) {
    return HasKnownNames(sample, row, wishes, &row > full);
  });
  const bool found = has_header.value_or(
      first != top.end() ||
      (full != top.end() && StandsOut(sample.subspan(full - top.begin()))));
  if (!found || first == top.end()) first = full;
  if (first == top.end()) return std::nullopt;
  if (first != top.begin()) {
    table.changes["title rows skipped"] = first - top.begin();
  }
  rows.remove_prefix(first - top.begin() + (found ? 1 : 0));
  return found ? std::optional(*first) : std::nullopt;
}

}  // namespace tokendrop
