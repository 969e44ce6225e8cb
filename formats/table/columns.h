#ifndef TOKENDROP_FORMATS_TABLE_COLUMNS_H_
#define TOKENDROP_FORMATS_TABLE_COLUMNS_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace tokendrop {

enum class Role : uint8_t {
  kUnknown,
  kSource,
  kTarget,
  kClean,  // The source, where no column is named so.
  kNoisy,  // The source as it was typed, which is never a reference.
};

// Whether `cell` has nothing to translate: a number, a date, a URL, or a key
// such as "doc1_17" or "menu.open".
bool IsId(std::string_view cell);

// A column of a table, a key of JSON objects, or a language of a TMX file.
struct Column {
  std::string name;      // Empty in a table without a header.
  std::string language;  // A tag such as "pt-BR"; empty if unknown.
  Role role = Role::kUnknown;
  std::vector<std::string> cells;  // May stop short where the rest are empty.
};

// A column with what its `name` gives away: "Source (en)", "ref_2", "German".
Column ColumnNamed(std::string_view name);

// What any file that holds several languages is read into.
struct Columns {
  std::string format;  // For messages.
  std::vector<Column> columns;
  size_t rows = 0;

  // Whether the source can be taken to come first. Keys and tags have no order.
  bool ordered = false;

  // Whether each unit has its own language tags, whose regions may vary.
  bool tagged = false;

  // How often the reader did each thing that the user should know of.
  std::map<std::string, int64_t> changes;

  // Sets a cell of the last row. Line breaks become spaces.
  void Set(size_t column, std::string_view text);

  // The position of the column of that name, which is added if it is new.
  absl::StatusOr<size_t> FindOrAdd(const Column& column);
};

struct ColumnWishes {
  // Names, or numbers from 1. They settle everything.
  std::string source_column;
  std::vector<std::string> target_columns;

  std::string source_language;
  std::string target_language;

  // The languages come from a model, and a file may lack them.
  bool languages_are_hints = false;

  // Takes a model's languages, unless a language was asked for.
  void Hint(const std::string& source, const std::string& target) {
    if (!source_language.empty() || !target_language.empty()) return;
    source_language = source;
    target_language = target;
    languages_are_hints = true;
  }
};

// "'en'", or "column 2" if it has no name.
std::string DescribeColumn(const Columns& table, size_t column);

}  // namespace tokendrop

#endif  // TOKENDROP_FORMATS_TABLE_COLUMNS_H_
