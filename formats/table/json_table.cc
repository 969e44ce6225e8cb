#include "formats/table/json_table.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/str_join.h"
#include "base/json_fields.h"
#include "base/unicode.h"

namespace tokendrop {
namespace {

absl::Status AddValue(const std::string& key, const Json& value,
                      Columns& table) {
  if (!value.is_string()) return absl::OkStatus();
  auto found = std::ranges::find(table.columns, key, &Column::name);
  size_t column = found - table.columns.begin();
  if (found == table.columns.end()) {
    TD_ASSIGN_OR_RETURN(column, table.FindOrAdd(ColumnNamed(key)));
  }
  table.Set(column, value.get_ref<const std::string&>());
  return absl::OkStatus();
}

// Adds the strings inside `value`, each named by the keys that lead to it.
absl::Status AddNested(const std::string& key, const Json& value,
                       Columns& table) {
  constexpr size_t kMaxNameBytes = 100;
  std::vector<std::pair<std::string, const Json*>> found = {{key, &value}};
  for (size_t next = 0; next < found.size(); ++next) {
    const auto [name, inner] = found[next];
    TD_RETURN_IF_ERROR(AddValue(name, *inner, table));
    if (!inner->is_structured() || name.size() > kMaxNameBytes) continue;
    int number = 0;
    for (const auto& item : inner->items()) {
      const std::string part =
          inner->is_array() ? absl::StrCat(++number) : item.key();
      found.emplace_back(absl::StrCat(name, " ", part), &item.value());
    }
  }
  return absl::OkStatus();
}

absl::Status AddRow(const Json& object, Columns& table) {
  if (!object.is_object()) return Invalid("it is not a JSON object");
  ++table.rows;
  for (const auto& [key, value] : object.items()) {
    const bool by_language = key == "translation" && value.is_object();
    if (value.is_structured() && !by_language &&
        ColumnNamed(key).role != Role::kUnknown) {
      TD_RETURN_IF_ERROR(AddNested(key, value, table));
      continue;
    }
    TD_RETURN_IF_ERROR(AddValue(key, value, table));
    if (by_language) {
      for (const auto& [language, text] : value.items()) {
        // Here every key is a language, "id" too.
        TD_RETURN_IF_ERROR(
            table.FindOrAdd({.name = language, .language = language}).status());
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
