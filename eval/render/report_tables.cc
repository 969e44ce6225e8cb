#include "eval/render/report_tables.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_format.h"
#include "eval/verdict/comparison.h"

namespace tokendrop {
namespace {

std::string Fixed(const std::optional<double>& value, int digits) {
  return value ? absl::StrFormat("%.*f", digits, *value) : "-";
}

// Two decimals, as in the paper, unless the rate needs more.
std::string RateLabel(const Cell& cell) {
  const double rate = cell.rate;
  if (cell.noise == kGivenNoise) return rate == 0 ? "tidy" : "typed";
  return std::round(rate * 100) / 100 == rate ? Fixed(rate, 2)
                                              : FormatExactly(rate);
}

std::string Bounds(const std::optional<Interval>& interval, int digits) {
  const auto [low, high] = interval.value_or(Interval{});
  return absl::StrFormat("[%.*f, %.*f]", digits, low, digits, high);
}

std::string Gap(const std::optional<Difference>& gap, int digits) {
  return gap ? Figures(*gap, digits) : "";
}

std::string AgainstBaseline(const Report& report) {
  return "against " + report.systems[report.baseline].name;
}

std::vector<std::string> RowStart(const SystemReport& system,
                                  const CellScores& scores) {
  return {system.name, std::string(scores.cell.noise.name),
          RateLabel(scores.cell)};
}

// For each noise, a row a system and a column a rate, like the paper's Table 2.
std::vector<Table> HeadlineTables(const Report& report) {
  const EvalOptions& options = report.setup.options;
  std::vector<Table> tables;
  for (const NoiseKind noise : options.noises) {
    Table& table = tables.emplace_back();
    table.title = HeadlineTitle(report, noise);
    table.rows.push_back({"system"});
    for (const double rate : options.RatesOf(noise)) {
      table.rows.back().push_back(RateLabel({noise, rate}));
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

// Every measure, a row for each system and cell.
Table DetailTable(const Report& report) {
  const bool referenced = report.setup.references > 0;
  const bool compared = report.systems.size() > 1;
  std::vector<std::string> header = {"system", "noise", "rate", "changed",
                                     "CONSIS"};
  if (referenced) {
    header.insert(header.end(), {"BLEU", "95% interval", "chrF", "ROBUST"});
    if (compared) header.push_back(AgainstBaseline(report));
  }
  Table table{.title = "All measures", .text_columns = 2, .rows = {header}};
  for (const SystemReport& system : report.systems) {
    for (const CellScores& scores : system.results) {
      std::vector<std::string>& row =
          table.rows.emplace_back(RowStart(system, scores));
      row.insert(row.end(), {Fixed(scores.replaced_fraction, 3),
                             Fixed(scores.consistency, 2)});
      if (!referenced) continue;
      row.insert(row.end(),
                 {Fixed(scores.bleu, 2), Bounds(scores.bleu_interval, 1),
                  Fixed(scores.chrf, 2), Fixed(scores.robust, 3)});
      if (compared) row.push_back(Gap(scores.difference, 2));
    }
  }
  return table;
}

Table ErrorTable(const Report& report) {
  Table table{.title = "Outputs with errors, in percent",
              .text_columns = 2,
              .rows = {{"system", "noise", "rate"}}};
  for (size_t kind = 0; kind < kErrorKinds; ++kind)
    table.rows[0].push_back(ErrorName(kind));
  table.rows[0].emplace_back("95% interval");
  for (const SystemReport& system : report.systems) {
    for (const CellScores& scores : system.results) {
      if (!scores.errors) continue;
      std::vector<std::string>& row =
          table.rows.emplace_back(RowStart(system, scores));
      for (const Estimate& share : *scores.errors)
        row.push_back(Fixed(100 * share.mean, 1));
      const Interval any = scores.errors->back().interval.value_or(Interval{});
      row.push_back(
          absl::StrFormat("[%.1f, %.1f]", 100 * any.low, 100 * any.high));
    }
  }
  return table;
}

Table MetricTable(const Report& report) {
  Table table{.title = "The metric of " + report.setup.metric,
              .text_columns = 2,
              .rows = {{"system", "noise", "rate", "score", "95% interval",
                        AgainstBaseline(report)}}};
  for (const SystemReport& system : report.systems) {
    for (const CellScores& scores : system.results) {
      if (!scores.metric) continue;
      std::vector<std::string>& row =
          table.rows.emplace_back(RowStart(system, scores));
      row.insert(row.end(), {Fixed(scores.metric->mean, 4),
                             Bounds(scores.metric->interval, 4),
                             Gap(scores.metric_difference, 4)});
    }
  }
  return table;
}

constexpr std::array<const char*, kFaults> kPhrases = {
    "a lost number",    "a lost placeholder, link or emoji",
    "a runaway repeat", "an untranslated copy",
    "an odd length",    "one output for many sources"};

std::string DescribeErrors(const CellScores& scores) {
  if (!scores.errors) return "";
  const auto& errors = *scores.errors;
  if (errors.back().mean == 0) return " No output there shows an error.";
  const size_t most = std::ranges::max_element(errors.begin(), errors.end() - 1,
                                               {}, &Estimate::mean) -
                      errors.begin();
  return absl::StrFormat(
      " There, %.1f%% of outputs show an error, most often %s (%.1f%%).",
      100 * errors.back().mean, kPhrases[most], 100 * errors[most].mean);
}

}  // namespace

const char* HeadlineName(const Report& report) {
  return report.setup.references > 0 ? "BLEU" : "CONSIS";
}

std::string HeadlineTitle(const Report& report, NoiseKind noise) {
  if (noise == kGivenNoise)
    return absl::StrCat(HeadlineName(report), " on tidy and typed text");
  return absl::StrCat(HeadlineName(report), " by rate of ", noise.name,
                      " noise");
}

double Headline(const CellScores& scores) {
  return scores.bleu.value_or(scores.consistency);
}

std::vector<Table> AllTables(const Report& report) {
  std::vector<Table> tables = HeadlineTables(report);
  tables.insert(tables.end(),
                {DetailTable(report), MetricTable(report), ErrorTable(report)});
  std::erase_if(tables,
                [](const Table& table) { return table.rows.size() == 1; });
  return tables;
}

std::string RegressedTitle(const SystemReport& system, const Report& report) {
  return absl::StrCat("Sentences that ", system.name, " translates worse than ",
                      report.systems[report.baseline].name);
}

std::vector<std::pair<std::string, std::string>> RegressedTexts(
    const RegressedSentence& sentence, const SystemReport& system,
    const Report& report) {
  std::vector<std::pair<std::string, std::string>> texts;
  const bool was_run = !sentence.noisy.input.empty();
  if (was_run)
    texts.emplace_back("input", sentence.noisy.input);
  else if (!sentence.clean.input.empty())
    texts.emplace_back("source", sentence.clean.input);
  if (!sentence.reference.empty())
    texts.emplace_back("reference", sentence.reference);
  if (sentence.baseline_output)
    texts.emplace_back(report.systems[report.baseline].name,
                       *sentence.baseline_output);
  if (was_run) texts.emplace_back(system.name, sentence.noisy.output);
  return texts;
}

Table ErrorExamples(const SystemReport& system, const EvalOptions& options) {
  Table table{.title = "Examples of errors of " + system.name,
              .text_columns = 4,
              .rows = {{"error", "where", "input", "output"}}};
  for (const FaultExample& example : system.examples) {
    const Cell cell = options.CellOf(example.column);
    const bool names_text = example.kind < Fault::kCopies;
    table.rows.push_back(
        {absl::StrCat(kFaultNames.Name(example.kind),
                      names_text ? ": " + example.text : ""),
         absl::StrCat("line ", example.index + 1, ", ", TextName(cell)),
         example.exchange.input, example.exchange.output});
  }
  return table;
}

std::string AllSettings(const SystemReport& system, const Report& report) {
  const auto parts = system.settings.Parts();
  std::vector<std::string> words(parts.begin(), parts.end());
  words[0] = system.settings.Describe(report.setup.options.translate.search);
  std::erase(words, "");
  return absl::StrJoin(words, ", ");
}

std::string Provenance(const SystemReport& system, const Report& report,
                       size_t digits) {
  const std::string settings = AllSettings(system, report);
  return absl::StrCat("hash ", system.model_hash.substr(0, digits), ", ",
                      system.counts.decoded, " inputs decoded",
                      settings.empty() ? "" : "; ", settings);
}

std::string CostOfNoise(const SystemReport& system, const Report& report) {
  const CellScores& worst =
      *std::ranges::min_element(system.results, {}, Headline);
  if (worst.cell.rate == 0) {
    const bool has_noise =
        std::ranges::max(report.setup.options.Cells(), {}, &Cell::rate).rate >
        0;
    return absl::StrFormat(
        "%s %s is %.1f on clean text.%s",
        has_noise ? "No noise lowers its score." : "No noise was added.",
        HeadlineName(report), Headline(worst), DescribeErrors(worst));
  }
  std::string loss = absl::StrFormat(
      "its outputs keep %.0f of 100 in likeness to the clean ones",
      worst.consistency);
  if (worst.robust && *worst.robust > 0) {
    loss = absl::StrFormat("BLEU goes from %.1f to %.1f",
                           *worst.bleu / *worst.robust, *worst.bleu);
    // Side by side, shares would flatter a system that has less to lose.
    if (report.systems.size() == 1)
      absl::StrAppendFormat(&loss, " (%+.0f%%)", 100 * (*worst.robust - 1));
  }
  return absl::StrCat("It suffers most from ", TextName(worst.cell), ": ", loss,
                      ".", DescribeErrors(worst));
}

Table Legend(const Report& report) {
  Table table{.title = "What the terms mean",
              .text_columns = 2,
              .rows = {{"term", "meaning"}}};
  const auto add = [&table](std::string_view term, std::string meaning) {
    table.rows.push_back({std::string(term), std::move(meaning)});
  };
  const std::vector<NoiseKind>& noises = report.setup.options.noises;
  for (const NoiseKind noise : noises) {
    add(noise.name,
        noise == kGivenNoise
            ? "Your own text: as people typed it, and the same lines tidied up."
            : absl::StrCat("Made-up noise that ", noise.effect(),
                           ". Its rate is the share of ",
                           noise.HitsLines() ? "line"
                                             : kNoiseUnitNames.Name(
                                                   report.setup.options.unit),
                           "s hit."));
  }
  if (noises != std::vector{kGivenNoise})
    add("variant", "One random noisy copy of the test set.");
  add("changed", "The share of words that the noise changed.");
  add("CONSIS",
      "How like the translations of noisy text are to the system's own of "
      "clean text, from 0 to 100. A poor system can score high.");
  std::vector<std::string> errors;
  errors.reserve(kFaults);
  for (size_t kind = 0; kind < kFaults; ++kind)
    errors.push_back(absl::StrCat(ErrorName(kind), ": ", kPhrases[kind]));
  add("errors", absl::StrCat("Faults that show without a reference (",
                             absl::StrJoin(errors, "; "), ")."));
  if (report.setup.references == 0) return table;
  add("ROBUST",
      "BLEU on noisy text divided by BLEU on clean text. A poor system has "
      "less "
      "to lose, so compare systems by BLEU.");
  add("chrF",
      "Like BLEU, but it matches letters and not words. From 0 to 100.");
  add("95% interval",
      "Where the figure would likely lie with many more sentences of this "
      "kind.");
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
      report.setup.options.noises == std::vector{kGivenNoise} ? ""
      : variants == 1                                         ? ", one variant"
                      : absl::StrCat(", mean of ", variants, " variants"));
}

std::string Caption(const FragileSentence& sentence,
                    const EvalOptions& options) {
  const Cell cell = options.CellOf(sentence.column);
  const bool varies = cell.rate > 0 && cell.noise != kGivenNoise;
  return absl::StrFormat(
      "line %d, %s%s; mean chrF loss %.1f", sentence.index + 1, TextName(cell),
      varies ? absl::StrCat(", variant ", sentence.column % options.variants)
             : "",
      sentence.loss);
}

}  // namespace tokendrop
