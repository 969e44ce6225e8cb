#include "eval/render/report_text.h"

#include <algorithm>
#include <ranges>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "base/unicode.h"
#include "eval/render/opening.h"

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

using CsvRow = std::vector<std::pair<std::string, std::string>>;

// The name of each column, with its field.
CsvRow CsvRowOf(const Report& report, const SystemReport& system,
                const CellScores& scores) {
  const auto number = [](std::optional<double> value) {
    return value ? FormatExactly(*value) : "";
  };
  const std::optional<Interval>& interval = scores.bleu_interval;
  const std::optional<Difference>& gap = scores.difference;
  CsvRow row = {{"system", CsvText(system.name)},
                {"noise", std::string(scores.cell.noise.name)},
                {"rate", number(scores.cell.rate)},
                {"replaced_fraction", number(scores.replaced_fraction)},
                {"bleu", number(scores.bleu)},
                {"bleu_stddev", number(scores.bleu_stddev)},
                {"bleu_low", interval ? number(interval->low) : ""},
                {"bleu_high", interval ? number(interval->high) : ""},
                {"chrf", number(scores.chrf)},
                {"robust", number(scores.robust)},
                {"consistency", number(scores.consistency)},
                {"difference", gap ? number(gap->bleu) : ""},
                {"difference_low", gap ? number(gap->interval.low) : ""},
                {"difference_high", gap ? number(gap->interval.high) : ""},
                {"model_hash", CsvText(system.model_hash)},
                {"signature", CsvText(report.setup.Signature())}};
  // Only some reports have the rest.
  if (const std::optional<Verdict>& verdict = report.verdict) {
    std::vector<std::string> why = verdict->notes;
    why.push_back(verdict->reason);
    row.insert(row.begin(),
               {{"verdict", kGateResultNames.Name(verdict->result)},
                {"baseline", CsvText(verdict->baseline)},
                {"reason", CsvText(absl::StrJoin(why, " "))}});
  }
  const bool has_errors =
      std::ranges::any_of(report.systems, [](const SystemReport& any) {
        return any.results[0].errors.has_value();
      });
  for (size_t kind = 0; has_errors && kind < kErrorKinds; ++kind) {
    row.emplace_back("errors_" + ErrorName(kind),
                     scores.errors ? number((*scores.errors)[kind].mean) : "");
  }
  if (scores.metric) row.emplace_back("metric", number(scores.metric->mean));
  return row;
}

std::string RegressedText(const SystemReport& system, const Report& report) {
  if (system.regressed.empty()) return "";
  std::string text = Printable(RegressedTitle(system, report)) + "\n";
  for (const RegressedSentence& sentence : system.regressed) {
    absl::StrAppend(&text, "  ", Caption(sentence, report.setup.options), "\n");
    Table table{.text_columns = 2};
    for (const auto& [label, line] : RegressedTexts(sentence, system, report))
      table.rows.push_back({"    " + label, line});
    if (!table.rows.empty()) text += AlignColumns(table);
  }
  return text + "\n";
}

std::string RegressedMarkdown(const SystemReport& system,
                              const Report& report) {
  if (system.regressed.empty()) return "";
  Table table{.title = RegressedTitle(system, report),
              .text_columns = 3,
              .rows = {{"sentence", "", "text"}}};
  for (const RegressedSentence& sentence : system.regressed) {
    table.rows.push_back({Caption(sentence, report.setup.options), "", ""});
    for (const auto& [label, line] : RegressedTexts(sentence, system, report))
      table.rows.push_back({"", label, line});
  }
  return MarkdownTable(table);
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

std::string VerdictText(const Report& report, bool with_table) {
  const Opening opening = OpeningOf(report);
  if (opening.headline.empty()) return "";
  std::string text = opening.headline + "\n";
  for (const std::string& paragraph : opening.paragraphs)
    absl::StrAppend(&text, "  ", Printable(paragraph), "\n");
  if (with_table && opening.table.rows.size() > 1) {
    absl::StrAppend(&text, "\n", Printable(opening.table.title), "\n",
                    AlignColumns(opening.table));
  }
  return text + "\n";
}

std::string ToTerminalText(const Report& report) {
  std::string text = absl::StrCat(VerdictText(report), Scope(report), "\n\n");
  for (const Table& table : AllTables(report)) {
    absl::StrAppend(&text, Printable(table.title), "\n", AlignColumns(table),
                    "\n");
  }
  Table legend = Legend(report);
  legend.rows.erase(legend.rows.begin());
  absl::StrAppend(&text, legend.title, "\n", AlignColumns(legend), "\n");
  for (const SystemReport& system : report.systems)
    text += RegressedText(system, report);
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
  const Opening opening = OpeningOf(report);
  std::string text =
      absl::StrCat("# ",
                   opening.headline.empty() ? "Robustness"
                                            : EscapeMarkdown(opening.headline),
                   "\n\n");
  for (const std::string& paragraph : opening.paragraphs)
    absl::StrAppend(&text, EscapeMarkdown(paragraph), "\n\n");
  absl::StrAppend(&text, Scope(report), ".\n\n");
  if (opening.table.rows.size() > 1) text += MarkdownTable(opening.table);
  for (const Table& table : AllTables(report)) text += MarkdownTable(table);
  text += MarkdownTable(Legend(report));
  for (const SystemReport& system : report.systems)
    text += RegressedMarkdown(system, report);
  Table systems{.title = "Systems",
                .text_columns = 3,
                .rows = {{"system", "hash", "settings", "inputs decoded"}}};
  for (const SystemReport& system : report.systems) {
    systems.rows.push_back({system.name, system.model_hash,
                            AllSettings(system, report),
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
  const Opening opening = OpeningOf(report);
  std::string text;
  if (!opening.headline.empty()) {
    text = absl::StrCat("\\paragraph{", opening.headline, ".}\n",
                        EscapeLatex(absl::StrJoin(opening.paragraphs, " ")),
                        "\n\n");
  }
  for (const Table& table : AllTables(report))
    text += LatexTable(table, Scope(report));
  return absl::StrCat(text, "% ", Printable(report.setup.Signature()), "\n");
}

std::string ToCsv(const Report& report) {
  std::string text;
  for (const SystemReport& system : report.systems) {
    for (const CellScores& scores : system.results) {
      const CsvRow row = CsvRowOf(report, system, scores);
      if (text.empty()) text = absl::StrJoin(std::views::keys(row), ",") + "\n";
      text += absl::StrJoin(std::views::values(row), ",") + "\n";
    }
  }
  return text;
}

}  // namespace tokendrop
