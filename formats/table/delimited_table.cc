#include "formats/table/delimited_table.h"

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "base/status.h"
#include "base/unicode.h"
#include "formats/table/table_header.h"

namespace tokendrop {
namespace {

using Lines = absl::Span<const std::string>;
using Row = TableRow;

constexpr size_t kMaxFields = 1000;

struct Sheet {
  char delimiter = '\t';
  std::vector<Row> rows;

  // Signs of whether quotes are syntax, as a spreadsheet writes them, or text.
  bool quoting_was_needed = false;
  bool has_bare_quote = false;
  bool has_unquoted_field = false;
  bool has_quoted_delimiter = false;
};

// Reads rows by RFC 4180, also allowing spaces around a quoted field.
class QuotedReader {
 public:
  QuotedReader(Lines lines, char delimiter)
      : lines_(lines), sheet_{.delimiter = delimiter} {}

  absl::StatusOr<Sheet> Read() && {
    for (; line_ < lines_.size(); ++line_) {
      rest_ = lines_[line_];
      Row& row = sheet_.rows.emplace_back(Row{.line = line_ + 1});
      for (bool more = true; more;) {
        if (row.fields.size() > kMaxFields) break;
        TD_RETURN_IF_ERROR(ReadField(row.fields.emplace_back()));
        more = !rest_.empty();
        if (more) rest_.remove_prefix(1);
      }
    }
    return std::move(sheet_);
  }

 private:
  void SkipSpaces() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(' '), rest_.size()));
  }

  absl::Status ReadField(std::string& field) {
    SkipSpaces();
    if (!rest_.starts_with('"')) {
      field = rest_.substr(0, rest_.find(sheet_.delimiter));
      rest_.remove_prefix(field.size());
      sheet_.has_bare_quote |= absl::StrContains(field, '"');
      sheet_.has_unquoted_field |=
          std::ranges::any_of(field, absl::ascii_isalpha);
      return absl::OkStatus();
    }
    const size_t first_line = line_ + 1;
    rest_.remove_prefix(1);
    while (true) {
      const size_t quote = rest_.find('"');
      field += rest_.substr(0, quote);
      if (quote == std::string_view::npos) {
        if (++line_ == lines_.size()) {
          return Invalid("line ", first_line, " opens a quote that never ends");
        }
        field += '\n';
        rest_ = lines_[line_];
        continue;
      }
      rest_.remove_prefix(quote + 1);
      if (!rest_.starts_with('"')) break;
      field += '"';
      rest_.remove_prefix(1);
    }
    sheet_.quoting_was_needed |=
        field.find_first_of("\"\n") != std::string::npos;
    sheet_.has_quoted_delimiter |= absl::StrContains(field, sheet_.delimiter);
    SkipSpaces();
    if (rest_.empty() || rest_[0] == sheet_.delimiter) return absl::OkStatus();
    return Invalid("line ", first_line,
                   " has text after a closing quote; in "
                   "CSV, quote the whole field and double the quotes inside");
  }

  Lines lines_;
  size_t line_ = 0;
  std::string_view rest_;
  Sheet sheet_;
};

// In most TSV a quote is text. It is syntax only if the whole file reads so.
Sheet ReadTabs(Lines lines) {
  if (absl::StatusOr<Sheet> quoted = QuotedReader(lines, '\t').Read();
      quoted.ok() && !quoted->has_bare_quote &&
      (!quoted->has_unquoted_field ||
       (quoted->quoting_was_needed && !quoted->has_quoted_delimiter))) {
    return *std::move(quoted);
  }
  Sheet sheet;
  for (const std::string& line : lines) {
    sheet.rows.push_back(
        {.line = sheet.rows.size() + 1,
         .fields = absl::StrSplit(line, absl::MaxSplits('\t', kMaxFields))});
  }
  return sheet;
}

// The commonest of the rows' sizes, the smaller of equals, and how common it
// is.
std::pair<size_t, size_t> Commonest(absl::Span<const Row> rows) {
  std::map<size_t, size_t> counts;
  for (const Row& row : rows) {
    if (row.fields.size() > 1) ++counts[row.fields.size()];
  }
  std::pair<size_t, size_t> best = {1, 0};
  for (const auto& entry : counts) {
    if (entry.second > best.second) best = entry;
  }
  return best;
}

absl::StatusOr<Sheet> ReadSheet(Lines lines) {
  // Excel's way to name the delimiter.
  if (!lines.empty() && lines[0].size() == 5 && lines[0].starts_with("sep=")) {
    TD_ASSIGN_OR_RETURN(Sheet sheet, QuotedReader(lines, lines[0][4]).Read());
    sheet.rows.erase(sheet.rows.begin());
    return sheet;
  }
  const auto is_common = [&](char delimiter) {
    size_t with = 0;
    size_t without = 0;
    for (const std::string& line : lines) {
      if (!IsBlank(line))
        ++(absl::StrContains(line, delimiter) ? with : without);
    }
    return with > 0 && with >= without;
  };
  if (is_common('\t')) return ReadTabs(lines);

  // The right delimiter gives the most rows of one size. Semicolons win a tie,
  // as they are the rarer in text.
  absl::StatusOr<Sheet> best = Invalid(
      "it is not TSV, CSV, JSON Lines, TMX, XLIFF, PO or WMT XML with both "
      "languages; give plain text as --source");
  size_t most = 0;
  for (const char delimiter : {';', ','}) {
    if (!is_common(delimiter)) continue;
    absl::StatusOr<Sheet> sheet = QuotedReader(lines, delimiter).Read();
    const size_t alike = sheet.ok() ? Commonest(sheet->rows).second : 0;
    if (alike > most || (most == 0 && !sheet.ok())) best = std::move(sheet);
    most = std::max(most, alike);
  }
  return best;
}

}  // namespace

absl::StatusOr<Columns> ParseDelimited(Lines lines, const ColumnWishes& wishes,
                                       std::optional<bool> has_header) {
  TD_ASSIGN_OR_RETURN(Sheet sheet, ReadSheet(lines));
  Columns table{.format = sheet.delimiter == '\t' ? "TSV" : "CSV",
                .ordered = true};
  const auto empty = static_cast<int64_t>(std::erase_if(
      sheet.rows, [](const Row& row) { return row.Width() == 0; }));
  if (empty > 0) table.changes["empty rows skipped"] = empty;

  absl::Span<const Row> rows = sheet.rows;
  const std::optional<Row> header = TakeHeader(rows, wishes, has_header, table);
  const size_t usual = header ? header->fields.size() : Commonest(rows).first;
  if (usual > kMaxFields) {
    return Invalid("it has more than the limit of ", kMaxFields, " columns");
  }
  for (size_t i = 0; i < usual; ++i) {
    table.columns.push_back(header ? ColumnNamed(header->fields[i]) : Column{});
  }
  const bool settled =
      !wishes.source_column.empty() && !wishes.target_columns.empty();
  for (const Row& row : rows) {
    if (header && row.fields == header->fields) {
      ++table.changes["repeated headers skipped"];
      continue;
    }
    if (row.Width() > usual && !settled) {
      return Invalid("line ", row.line, " has ", row.Width(),
                     " fields where the others have ", usual,
                     ", so a text may hold the delimiter; mend it, or ignore "
                     "extra fields with --source-column and --target-column");
    }
    if (row.Width() > usual)
      ++table.changes["rows whose extra fields were ignored"];
    ++table.rows;
    for (size_t i = 0; i < std::min(usual, row.fields.size()); ++i) {
      table.Set(i, TrimBlank(row.fields[i]));
    }
  }
  return table;
}

}  // namespace tokendrop
