#include "eval/render/report_tables.h"

#include <cmath>

#include "absl/strings/str_format.h"

namespace tokendrop {
namespace {

std::string Fixed(const std::optional<double>& value, int digits) {
  return value ? absl::StrFormat("%.*f", digits, *value) : "-";
}

// Two decimals, as in the paper, unless the rate needs more.
std::string RateLabel(double rate) {
  return std::round(rate * 100) / 100 == rate ? Fixed(rate, 2)
                                              : FormatExactly(rate);
}

void AddReferenceMeasures(const CellScores& scores, bool compared,
                          std::vector<std::string>& row) {
  const Interval interval = scores.bleu_interval.value_or(Interval{});
  row.insert(row.end(),
             {Fixed(scores.bleu, 2),
              absl::StrFormat("[%.1f, %.1f]", interval.low, interval.high),
              Fixed(scores.chrf, 2), Fixed(scores.robust, 3)});
  if (!compared) return;
  const std::optional<Difference>& difference = scores.difference;
  row.push_back(difference
                    ? absl::StrFormat("%+.2f [%+.1f, %+.1f]", difference->bleu,
                                      difference->interval.low,
                                      difference->interval.high)
                    : "");
}

}  // namespace

const char* HeadlineName(const Report& report) {
  return report.setup.references > 0 ? "BLEU" : "CONSIS";
}

double Headline(const CellScores& scores) {
  return scores.bleu.value_or(scores.consistency);
}

std::vector<Table> HeadlineTables(const Report& report) {
  const EvalOptions& options = report.setup.options;
  std::vector<Table> tables;
  for (const NoiseKind noise : options.noises) {
    Table& table = tables.emplace_back();
    table.title = absl::StrCat(HeadlineName(report), " by rate of ",
                               kNoiseKindNames.Name(noise), " noise");
    table.rows.push_back({"system"});
    for (const double rate : options.rates) {
      table.rows.back().push_back(RateLabel(rate));
    }
    for (const SystemReport& system : report.systems) {
      table.rows.push_back({system.name});
      for (const CellScores& scores : system.results) {
        if (scores.cell.noise != noise) continue;
        table.rows.back().push_back(Fixed(Headline(scores), 2));
      }
    }
  }
  return tables;
}

Table DetailTable(const Report& report) {
  const bool referenced = report.setup.references > 0;
  const bool compared = report.systems.size() > 1;
  std::vector<std::string> header = {"system", "noise", "rate", "changed",
                                     "CONSIS"};
  if (referenced) {
    header.insert(header.end(), {"BLEU", "95% interval", "chrF", "ROBUST"});
    if (compared) header.emplace_back("against the first");
  }
  Table table{.title = "All measures", .text_columns = 2, .rows = {header}};
  for (const SystemReport& system : report.systems) {
    for (const CellScores& scores : system.results) {
      table.rows.push_back(
          {system.name, kNoiseKindNames.Name(scores.cell.noise),
           RateLabel(scores.cell.rate), Fixed(scores.replaced_fraction, 3),
           Fixed(scores.consistency, 2)});
      if (referenced) AddReferenceMeasures(scores, compared, table.rows.back());
    }
  }
  return table;
}

std::string Scope(const Report& report) {
  const Shard& shard = report.setup.shard;
  const int variants = report.setup.options.variants;
  return absl::StrCat(
      report.sentences, report.sentences == 1 ? " sentence" : " sentences",
      shard.count > 1
          ? absl::StrCat(" (shard ", shard.index, "/", shard.count, ")")
          : "",
      variants == 1 ? ", one variant"
                    : absl::StrCat(", mean of ", variants, " variants"));
}

std::string Caption(const FragileSentence& sentence,
                    const EvalOptions& options) {
  const Cell cell = options.CellOf(sentence.column);
  return absl::StrFormat("line %d, %s at %s, variant %d; mean chrF loss %.1f",
                         sentence.index + 1, kNoiseKindNames.Name(cell.noise),
                         FormatExactly(cell.rate),
                         sentence.column % options.variants, sentence.loss);
}

}  // namespace tokendrop
