#include "eval/render/report_text.h"

#include <algorithm>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "core/unicode.h"

namespace tokendrop {
namespace {

size_t DisplayWidth(std::string_view text) {
  const std::u32string characters = ToUtf32(text);
  return characters.size() +
         std::ranges::count_if(characters, IsWrittenWithoutSpaces);
}

std::vector<Table> AllTables(const Report& report) {
  std::vector<Table> tables = HeadlineTables(report);
  tables.push_back(DetailTable(report));
  return tables;
}

std::string EscapeMarkdown(std::string_view text) {
  // Colon and at sign start the links and emoji that GitHub makes unasked.
  constexpr std::string_view kActive = "\\`*_[]<>&|~$!#:@";
  std::string result;
  for (const char c : Printable(text)) {
    if (kActive.find(c) != std::string_view::npos ||
        (c == '.' && result.ends_with("www"))) {
      result += '\\';
    }
    result += c;
  }
  return result;
}

std::string MarkdownTable(const Table& table) {
  std::string text = absl::StrCat("## ", EscapeMarkdown(table.title), "\n\n");
  for (const std::vector<std::string>& row : table.rows) {
    for (const std::string& cell : row) {
      absl::StrAppend(&text, "| ", EscapeMarkdown(cell), " ");
    }
    text += "|\n";
    if (&row != table.rows.data()) continue;
    for (size_t i = 0; i < row.size(); ++i) {
      text += i < table.text_columns ? "|---" : "|--:";
    }
    text += "|\n";
  }
  return text + "\n";
}

std::string CsvText(std::string_view text) {
  std::string field = Printable(text);
  // A spreadsheet runs a cell that starts so, quoted or not.
  const size_t start = field.find_first_not_of(' ');
  if (start != std::string::npos && start == field.find_first_of("=+-@")) {
    field.insert(0, "'");
  }
  if (field.find_first_of(",;\"") == std::string::npos) return field;
  return absl::StrCat("\"", absl::StrReplaceAll(field, {{"\"", "\"\""}}), "\"");
}

std::vector<std::optional<double>> CsvNumbers(const CellScores& scores) {
  std::vector<std::optional<double>> numbers = {
      scores.cell.rate, scores.replaced_fraction, scores.bleu,
      scores.bleu_stddev};
  const auto add = [&](const std::optional<Interval>& interval) {
    numbers.push_back(interval ? std::optional(interval->low) : std::nullopt);
    numbers.push_back(interval ? std::optional(interval->high) : std::nullopt);
  };
  add(scores.bleu_interval);
  numbers.insert(numbers.end(),
                 {scores.chrf, scores.robust, scores.consistency});
  const std::optional<Difference>& difference = scores.difference;
  numbers.push_back(difference ? std::optional(difference->bleu)
                               : std::nullopt);
  add(difference ? std::optional(difference->interval) : std::nullopt);
  return numbers;
}

}  // namespace

std::string AlignColumns(const Table& table) {
  std::vector<size_t> widths(table.rows[0].size());
  for (const std::vector<std::string>& row : table.rows) {
    for (size_t i = 0; i < row.size(); ++i) {
      widths[i] = std::max(widths[i], DisplayWidth(Printable(row[i])));
    }
  }
  std::string text;
  for (const std::vector<std::string>& row : table.rows) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i) {
      const std::string cell = Printable(row[i]);
      const std::string padding(widths[i] - DisplayWidth(cell), ' ');
      absl::StrAppend(&line,
                      i < table.text_columns ? cell + padding : padding + cell,
                      "  ");
    }
    absl::StrAppend(&text, absl::StripTrailingAsciiWhitespace(line), "\n");
  }
  return text;
}

std::string ToTerminalText(const Report& report) {
  std::string text = Scope(report) + "\n\n";
  for (const Table& table : AllTables(report)) {
    absl::StrAppend(&text, table.title, "\n", AlignColumns(table), "\n");
  }
  for (const SystemReport& system : report.systems) {
    if (system.counts.fragile.empty()) continue;
    absl::StrAppend(&text, "Most fragile sentences of ", Printable(system.name),
                    "\n");
    for (const FragileSentence& sentence : system.counts.fragile) {
      absl::StrAppend(&text, "  ", Caption(sentence, report.setup.options),
                      "\n    noisy input   ", Printable(sentence.noisy.input),
                      "\n    clean output  ", Printable(sentence.clean.output),
                      "\n    noisy output  ", Printable(sentence.noisy.output),
                      "\n");
    }
    text += "\n";
  }
  for (const SystemReport& system : report.systems) {
    absl::StrAppend(&text, Printable(system.name), ": hash ",
                    Printable(system.model_hash.substr(0, 12)), ", ",
                    system.counts.decoded, " inputs decoded\n");
  }
  return absl::StrCat(text, Printable(report.setup.Signature()), "\n");
}

std::string ToMarkdown(const Report& report) {
  std::string text = absl::StrCat("# Robustness\n\n", Scope(report), ".\n\n");
  for (const Table& table : AllTables(report)) text += MarkdownTable(table);
  Table systems{.title = "Systems",
                .text_columns = 2,
                .rows = {{"system", "hash", "inputs decoded"}}};
  for (const SystemReport& system : report.systems) {
    systems.rows.push_back(
        {system.name, system.model_hash, absl::StrCat(system.counts.decoded)});
    Table fragile{
        .title = "Most fragile sentences of " + system.name,
        .text_columns = 4,
        .rows = {{"sentence", "noisy input", "clean output", "noisy output"}}};
    for (const FragileSentence& sentence : system.counts.fragile) {
      fragile.rows.push_back({Caption(sentence, report.setup.options),
                              sentence.noisy.input, sentence.clean.output,
                              sentence.noisy.output});
    }
    if (fragile.rows.size() > 1) text += MarkdownTable(fragile);
  }
  return absl::StrCat(text, MarkdownTable(systems),
                      "Signature: ", EscapeMarkdown(report.setup.Signature()),
                      "\n");
}

std::string ToCsv(const Report& report) {
  std::string text =
      "system,noise,rate,replaced_fraction,bleu,bleu_stddev,bleu_low,bleu_high,"
      "chrf,robust,consistency,difference,difference_low,difference_high,"
      "model_hash,signature\n";
  for (const SystemReport& system : report.systems) {
    for (const CellScores& scores : system.results) {
      absl::StrAppend(&text, CsvText(system.name), ",",
                      kNoiseKindNames.Name(scores.cell.noise), ",");
      for (const std::optional<double>& number : CsvNumbers(scores)) {
        absl::StrAppend(&text, number ? FormatExactly(*number) : "", ",");
      }
      absl::StrAppend(&text, CsvText(system.model_hash), ",",
                      CsvText(report.setup.Signature()), "\n");
    }
  }
  return text;
}

}  // namespace tokendrop
