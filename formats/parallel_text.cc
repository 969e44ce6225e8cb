#include "formats/parallel_text.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "absl/strings/str_join.h"
#include "base/language.h"
#include "base/status.h"
#include "base/unicode.h"
#include "formats/file_format.h"
#include "formats/line_reader.h"
#include "formats/po_table.h"
#include "formats/table/column_choice.h"
#include "formats/table/delimited_table.h"
#include "formats/table/json_table.h"
#include "formats/xml_table.h"

namespace tokendrop {
namespace {

absl::StatusOr<Columns> ReadColumns(LineReader& reader,
                                    const ReadOptions& options) {
  TD_ASSIGN_OR_RETURN(const std::string_view head, reader.Head());
  if (head.empty()) return Invalid(reader.name(), " is empty");
  const FileFormat format = FormatOf(head);
  if (format == FileFormat::kSgml) {
    return Invalid(reader.name(),
                   " is SGML, which has one side in a file; give "
                   "it as --source or as the other side, not as --data");
  }
  if (format == FileFormat::kParallelXml || format == FileFormat::kOtherXml) {
    return ReadXml(reader);
  }
  if (format == FileFormat::kPo) return ReadPo(reader);
  const bool json = format == FileFormat::kJson;
  TD_ASSIGN_OR_RETURN(const auto lines, reader.RemainingLines());
  return About(reader.name(), json ? ParseJsonRows(lines)
                                   : ParseDelimited(lines, options.columns,
                                                    options.has_header));
}

// The `chosen` columns, without the rows that pair a text with nothing.
std::vector<Side> TakeRows(Columns& table, const std::vector<size_t>& chosen,
                           const std::string& name) {
  std::vector<Side> sides(chosen.size(), {.name = name});
  for (const size_t column : chosen) {
    table.columns[column].cells.resize(table.rows);
  }
  for (size_t row = 0; row < table.rows; ++row) {
    if (chosen.size() > 1 && std::ranges::any_of(chosen, [&](size_t column) {
          return IsBlank(table.columns[column].cells[row]);
        })) {
      ++table.changes["rows skipped for lacking a side"];
      continue;
    }
    for (size_t i = 0; i < chosen.size(); ++i) {
      sides[i].lines.push_back(table.columns[chosen[i]].cells[row]);
    }
  }
  return sides;
}

// A column with no name is shown by its first text.
std::string Show(const Columns& table, size_t column) {
  constexpr size_t kShown = 40;
  const auto& cells = table.columns[column].cells;
  const auto first = std::ranges::find_if_not(cells, &std::string::empty);
  if (!table.columns[column].name.empty() || first == cells.end()) {
    return DescribeColumn(table, column);
  }
  const std::u32string text = ToUtf32(*first);
  return absl::StrCat(DescribeColumn(table, column), " (\"",
                      ToUtf8(text.substr(0, kShown)),
                      text.size() > kShown ? "..." : "", "\")");
}

std::string Summary(const Columns& table, const ColumnChoice& choice,
                    const Side& source) {
  const auto describe = [&](std::string* out, size_t column) {
    *out += Show(table, column);
  };
  std::string text = absl::StrCat(
      "read ", source.lines.size(), " segments from ", source.name, " (",
      table.format, "): source ", Show(table, choice.source));
  if (!choice.targets.empty()) {
    absl::StrAppend(&text, ", target ",
                    absl::StrJoin(choice.targets, " and ", describe));
  }
  const auto unused =
      std::ssize(table.columns) - 1 - std::ssize(choice.targets);
  if (unused > 0) absl::StrAppend(&text, ", ", unused, " more not used");
  if (table.ordered && table.columns[choice.source].name.empty()) {
    text += "; the first row is taken as text (see --header)";
  }
  if (choice.is_guess) {
    text +=
        "; other columns hold text too, so this is a guess (see "
        "--source-column and --target-column)";
  }
  return text;
}

absl::Status ReadDataFile(const std::string& path, const ReadOptions& options,
                          ParallelSides& result) {
  TD_ASSIGN_OR_RETURN(LineReader reader,
                      LineReader::Open(path, options.encoding));
  TD_ASSIGN_OR_RETURN(Columns table, ReadColumns(reader, options));
  if (table.rows == 0) return Invalid(reader.name(), " has no segments");
  if (table.tagged) JoinRegions(options.columns, table);
  std::optional<size_t> noisy;
  if (!options.noisy_column.empty()) {
    TD_ASSIGN_OR_RETURN(
        noisy, About(reader.name(), ColumnByName(table, "--noisy-column",
                                                 options.noisy_column)));
    table.columns[*noisy].role = Role::kNoisy;
  }
  TD_ASSIGN_OR_RETURN(const ColumnChoice choice,
                      About(reader.name(), ChooseColumns(table, options.columns,
                                                         options.source_only)));
  std::vector<size_t> chosen = {choice.source};
  chosen.insert(chosen.end(), choice.targets.begin(), choice.targets.end());
  if (noisy && std::ranges::count(chosen, *noisy) > 0) {
    return Invalid(reader.name(),
                   ": --noisy-column is also the source or a reference; see "
                   "--source-column and --target-column");
  }
  if (noisy) chosen.push_back(*noisy);
  result.sides = TakeRows(table, chosen, reader.name());
  if (noisy) {
    result.noisy = std::move(result.sides.back().lines);
    result.sides.pop_back();
    chosen.pop_back();
  }
  if (result.sides[0].lines.empty()) {
    return Invalid(reader.name(),
                   " has no row with text on every side; check "
                   "--source-column and --target-column");
  }
  if (result.source_language.empty()) {
    result.source_language = PrimaryLanguage(table.columns[chosen[0]].language);
  }
  if (result.target_language.empty() && chosen.size() > 1) {
    result.target_language = PrimaryLanguage(table.columns[chosen[1]].language);
  }
  result.notes = {Summary(table, choice, result.sides[0])};
  for (const auto& [what, count] : table.changes) {
    result.notes.push_back(
        absl::StrCat(reader.name(), ": ", what, ": ", count));
  }
  return absl::OkStatus();
}

absl::Status ReadSideFiles(const ParallelFiles& files,
                           const ReadOptions& options, ParallelSides& result) {
  TD_ASSIGN_OR_RETURN(result.sides, ReadSides(files.source, options.encoding));
  if (result.sides.size() > 1) {
    return Invalid(files.source, " holds the texts of ", result.sides.size(),
                   " systems, where one is needed");
  }
  for (const std::string& path : files.targets) {
    TD_ASSIGN_OR_RETURN(auto sides, ReadSides(path, options.encoding));
    std::ranges::move(sides, std::back_inserter(result.sides));
  }
  if (files.noisy_source.empty()) return Align(result.sides);
  TD_ASSIGN_OR_RETURN(auto noisy,
                      ReadSides(files.noisy_source, options.encoding));
  result.sides.push_back(std::move(noisy[0]));
  TD_RETURN_IF_ERROR(Align(result.sides));
  result.noisy = std::move(result.sides.back().lines);
  result.sides.pop_back();
  return absl::OkStatus();
}

void NoteDecomposedAccents(ParallelSides& result) {
  for (const Side& side : result.sides) {
    const auto count = std::ranges::count_if(
        side.lines,
        [](const std::string& line) { return Compose(line) != line; });
    if (count == 0) continue;
    result.notes.push_back(absl::StrCat(
        side.name, ": segments not in Unicode's composed form (NFC): ", count,
        "; models read them as composed, but scores compare them as written"));
  }
}

}  // namespace

absl::StatusOr<ParallelSides> ReadParallel(const ParallelFiles& files,
                                           const ReadOptions& options) {
  ParallelSides result;
  if (!options.columns.languages_are_hints) {
    result.source_language = options.columns.source_language;
    result.target_language = options.columns.target_language;
  }
  if (!files.data.empty()) {
    TD_RETURN_IF_ERROR(ReadDataFile(files.data, options, result));
  } else {
    TD_RETURN_IF_ERROR(ReadSideFiles(files, options, result));
  }
  NoteDecomposedAccents(result);
  return result;
}

}  // namespace tokendrop
