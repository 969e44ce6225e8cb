#include "core/input/json_table.h"

#include <algorithm>

#include "absl/strings/str_join.h"
#include "core/json_fields.h"
#include "core/unicode.h"

namespace tokendrop {
namespace {

absl::Status AddValue(const std::string& key, const Json& value,
                      Columns& table) {
  if (!value.is_string()) return absl::OkStatus();
  auto found = std::ranges::find(table.columns, key, &Column::name);
  size_t column = found - table.columns.begin();
  if (found == table.columns.end()) {
    TD_ASSIGN_OR_RETURN(column, table.Find(ColumnNamed(key)));
  }
  table.Set(column, value.get_ref<const std::string&>());
  return absl::OkStatus();
}

absl::Status AddRow(const Json& object, Columns& table) {
  if (!object.is_object()) return Invalid("it is not a JSON object");
  ++table.rows;
  for (const auto& [key, value] : object.items()) {
    TD_RETURN_IF_ERROR(AddValue(key, value, table));
    if (key == "translation" && value.is_object()) {
      for (const auto& [language, text] : value.items()) {
        // Here every key is a language, "id" too.
        TD_RETURN_IF_ERROR(
            table.Find({.name = language, .language = language}).status());
        TD_RETURN_IF_ERROR(AddValue(language, text, table));
      }
    }
    for (size_t i = 0; value.is_array() && i < value.size(); ++i) {
      TD_RETURN_IF_ERROR(
          AddValue(absl::StrCat(key, " ", i + 1), value[i], table));
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Columns> ParseJsonRows(absl::Span<const std::string> lines) {
  Columns table{.format = "JSON Lines"};
  const auto* first = std::ranges::find_if_not(
      lines, [](const std::string& line) { return IsBlank(line); });
  if (first != lines.end() && TrimBlank(*first).starts_with('[')) {
    table.format = "JSON";
    TD_ASSIGN_OR_RETURN(const Json rows, ParseJson(absl::StrJoin(lines, "\n")));
    for (const Json& row : rows) {
      TD_RETURN_IF_ERROR(
          About(absl::StrCat("item ", table.rows + 1), AddRow(row, table)));
    }
    return table;
  }
  for (size_t i = 0; i < lines.size(); ++i) {
    if (IsBlank(lines[i])) {
      ++table.changes["empty rows skipped"];
      continue;
    }
    const absl::StatusOr<Json> row = ParseJson(lines[i]);
    TD_RETURN_IF_ERROR(About(absl::StrCat("line ", i + 1),
                             row.ok() ? AddRow(*row, table) : row.status()));
  }
  return table;
}

}  // namespace tokendrop
