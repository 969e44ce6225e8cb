#include "eval/render/report_text.h"

#include <algorithm>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "base/unicode.h"

namespace tokendrop {
namespace {

size_t DisplayWidth(std::string_view text) {
  const std::u32string characters = ToUtf32(text);
  return characters.size() +
         std::ranges::count_if(characters, IsWrittenWithoutSpaces);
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

// One example of each kind.
std::string FirstErrors(const SystemReport& system,
                        const EvalOptions& options) {
  if (system.examples.empty()) return "";
  const Table table = ErrorExamples(system, options);
  std::string text = Printable(table.title) + "\n";
  for (size_t i = 0; i < system.examples.size(); ++i) {
    if (i > 0 && system.examples[i].kind == system.examples[i - 1].kind)
      continue;
    const std::vector<std::string>& row = table.rows[i + 1];
    absl::StrAppend(&text, "  ", Printable(row[0]), "; ", row[1], "\n");
    if (!row[2].empty())
      absl::StrAppend(&text, "    input   ", Printable(row[2]),
                      "\n    output  ", Printable(row[3]), "\n");
  }
  return text + "\n";
}

std::string EscapeLatex(std::string_view text) {
  // A bracket or a star after the end of a row would be read as its argument.
  return absl::StrReplaceAll(Printable(text), {{"\\", "\\textbackslash{}"},
                                               {"{", "\\{"},
                                               {"}", "\\}"},
                                               {"$", "\\$"},
                                               {"&", "\\&"},
                                               {"#", "\\#"},
                                               {"%", "\\%"},
                                               {"_", "\\_"},
                                               {"^", "\\textasciicircum{}"},
                                               {"~", "\\textasciitilde{}"},
                                               {"<", "\\textless{}"},
                                               {">", "\\textgreater{}"},
                                               {"|", "\\textbar{}"},
                                               {"[", "{[}"},
                                               {"*", "{*}"}});
}

std::string LatexTable(const Table& table, const std::string& scope) {
  std::string text =
      absl::StrCat("\\begin{table}\n\\centering\n\\begin{tabular}{",
                   std::string(table.text_columns, 'l'),
                   std::string(table.rows[0].size() - table.text_columns, 'r'),
                   "}\n\\hline\n");
  for (const std::vector<std::string>& row : table.rows) {
    const auto escape = [](std::string* out, const std::string& cell) {
      *out += EscapeLatex(cell);
    };
    absl::StrAppend(&text, absl::StrJoin(row, " & ", escape), " \\\\\n",
                    &row == table.rows.data() ? "\\hline\n" : "");
  }
  return absl::StrCat(text, "\\hline\n\\end{tabular}\n\\caption{",
                      EscapeLatex(table.title), ": ", scope,
                      ".}\n\\end{table}\n\n");
}

// The columns that only some reports have, by name.
std::vector<std::pair<std::string, std::optional<double>>> MoreCsv(
    const CellScores& scores, const Report& report) {
  std::vector<std::pair<std::string, std::optional<double>>> columns;
  const bool has_errors =
      std::ranges::any_of(report.systems, [](const SystemReport& system) {
        return system.results[0].errors.has_value();
      });
  for (size_t kind = 0; has_errors && kind < kErrorKinds; ++kind) {
    columns.emplace_back("errors_" + ErrorName(kind),
                         scores.errors
                             ? std::optional((*scores.errors)[kind].mean)
                             : std::nullopt);
  }
  if (scores.metric) columns.emplace_back("metric", scores.metric->mean);
  return columns;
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
  for (const SystemReport& system : report.systems)
    text += FirstErrors(system, report.setup.options);
  for (const SystemReport& system : report.systems) {
    absl::StrAppend(&text, Printable(system.name), ": ",
                    Printable(Provenance(system, report, 12)), "\n");
  }
  return absl::StrCat(text, Printable(report.setup.Signature()), "\n");
}

std::string ToMarkdown(const Report& report) {
  std::string text = absl::StrCat("# Robustness\n\n", Scope(report), ".\n\n");
  for (const Table& table : AllTables(report)) text += MarkdownTable(table);
  Table systems{.title = "Systems",
                .text_columns = 3,
                .rows = {{"system", "hash", "settings", "inputs decoded"}}};
  for (const SystemReport& system : report.systems) {
    systems.rows.push_back(
        {system.name, system.model_hash,
         system.settings.Describe(report.setup.options.translate.search),
         absl::StrCat(system.counts.decoded)});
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
    if (!system.examples.empty())
      text += MarkdownTable(ErrorExamples(system, report.setup.options));
  }
  return absl::StrCat(text, MarkdownTable(systems),
                      "Signature: ", EscapeMarkdown(report.setup.Signature()),
                      "\n");
}

std::string ToLatex(const Report& report) {
  std::string text;
  for (const Table& table : AllTables(report))
    text += LatexTable(table, Scope(report));
  return absl::StrCat(text, "% ", Printable(report.setup.Signature()), "\n");
}

std::string ToCsv(const Report& report) {
  std::string text =
      "system,noise,rate,replaced_fraction,bleu,bleu_stddev,bleu_low,bleu_high,"
      "chrf,robust,consistency,difference,difference_low,difference_high,"
      "model_hash,signature";
  for (const auto& [name, value] :
       MoreCsv(report.systems[0].results[0], report))
    absl::StrAppend(&text, ",", name);
  text += '\n';
  for (const SystemReport& system : report.systems) {
    for (const CellScores& scores : system.results) {
      absl::StrAppend(&text, CsvText(system.name), ",", scores.cell.noise.name,
                      ",");
      for (const std::optional<double>& number : CsvNumbers(scores)) {
        absl::StrAppend(&text, number ? FormatExactly(*number) : "", ",");
      }
      absl::StrAppend(&text, CsvText(system.model_hash), ",",
                      CsvText(report.setup.Signature()));
      for (const auto& [name, value] : MoreCsv(scores, report))
        absl::StrAppend(&text, ",", value ? FormatExactly(*value) : "");
      text += '\n';
    }
  }
  return text;
}

}  // namespace tokendrop
