// How often --max-regression passes a system that is truly worse by its margin,
// and how often one that is just as good.
//
//   false-passes REPORT.json MARGIN SENTENCES CELLS TRIALS
//
// The report has real counts of two systems. They are made into a population
// whose true difference is known, and each trial draws a test set from it and
// has that judged as `eval` would. Only the first cell is worse, which is the
// hardest case for a gate on several. It prints one JSON object.

#include <algorithm>
#include <array>
#include <iostream>
#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "base/json_fields.h"
#include "base/random.h"
#include "eval/render/report_json.h"
#include "eval/verdict/judge.h"

namespace tokendrop {
namespace {

// The baseline's output for a line, and the candidate's.
using Pair = std::array<OutputCounts, 2>;

// What a line usually gets, and what it gets when the candidate does harm.
struct Scenario {
  const char* name;
  Pair (*usual)(const Pair&);
  Pair (*harmed)(const Pair&);
};

Pair AsMeasured(const Pair& pair) { return pair; }
Pair Alike(const Pair& pair) { return {pair[0], pair[0]}; }

Pair WorseOfTheTwo(const Pair& pair) {
  return Chrf(pair[0].ToChrf()) >= Chrf(pair[1].ToChrf())
             ? pair
             : Pair{pair[1], pair[0]};
}

Pair Wrecked(const Pair& pair) {
  Pair result = Alike(pair);
  result[1].word_matches = {};
  return result;
}

// As far as the search allows: three times as long, and ten more.
Pair RunsOn(const Pair& pair) {
  Pair result = Alike(pair);
  result[1].words = 3 * result[1].words + 10;
  return result;
}

constexpr std::array kScenarios = {
    Scenario{"equal", AsMeasured, nullptr},
    Scenario{"worse_throughout", AsMeasured, WorseOfTheTwo},
    Scenario{"wrecks_a_few", Alike, Wrecked},
    Scenario{"runs_on_in_a_few", Alike, RunsOn}};

// For each line and cell. Each line is there both ways round, so the two
// systems are exactly as good, and differ as much as real ones do.
using Population = std::vector<std::vector<Pair>>;

Population PopulationOf(const Evaluation& real, size_t cells) {
  const EvalOptions& options = real.setup.options;
  const std::vector<size_t> distinct = options.DistinctCells();
  Population lines;
  for (size_t s = 0; s < real.systems[0].counts.sentences.size(); ++s) {
    for (const size_t first : {0, 1}) {
      std::vector<Pair>& line = lines.emplace_back();
      for (size_t cell = 0; cell < cells; ++cell) {
        const auto output_of = [&](size_t system) {
          const SentenceCounts& counts =
              real.systems[system].counts.sentences[s];
          return counts
              .outputs[counts.choices[distinct[cell] * options.variants]];
        };
        line.push_back({output_of(first), output_of(1 - first)});
      }
    }
  }
  return lines;
}

// The share of harmed lines at which the true loss is `margin`.
absl::StatusOr<double> ShareFor(const Scenario& scenario,
                                const Population& lines, double margin) {
  constexpr int kSteps = 1 << 20;
  const auto loss_at = [&](int steps) {
    std::array<BleuCounts, 2> sums;
    const auto add = [&sums](const Pair& pair, int64_t weight) {
      for (const size_t side : {0, 1}) {
        const BleuCounts counts = pair[side].ToBleu();
        sums[side].reference_length += weight * counts.reference_length;
        for (size_t n = 0; n < kBleuOrder; ++n) {
          sums[side].totals[n] += weight * counts.totals[n];
          sums[side].matches[n] += weight * counts.matches[n];
        }
      }
    };
    for (const std::vector<Pair>& line : lines) {
      add(scenario.usual(line[0]), kSteps - steps);
      add(scenario.harmed(line[0]), steps);
    }
    return Bleu(sums[0], {}) - Bleu(sums[1], {});
  };
  if (loss_at(kSteps) < margin)
    return Invalid("the systems differ too little for ", scenario.name);
  int enough = kSteps;
  for (int step = kSteps / 2; step > 0; step /= 2) {
    if (loss_at(enough - step) >= margin) enough -= step;
  }
  return static_cast<double>(enough) / kSteps;
}

Evaluation DrawTestSet(const Scenario& scenario, const Population& lines,
                       double share, int sentences, Random& random) {
  const size_t cells = lines[0].size();
  Evaluation drawn{.setup = {.options = {.variants = 1,
                                         .seed = random.Next(),
                                         .fragile_sentences = 0},
                             .references = 1},
                   .systems = {{.name = "old"}, {.name = "new"}}};
  for (size_t cell = 0; cell < cells; ++cell)
    drawn.setup.options.rates.push_back(static_cast<double>(cell) / 100);
  for (int i = 0; i < sentences; ++i) {
    const std::vector<Pair>& line = lines[random.Below(lines.size())];
    const bool is_harmed = random.Uniform() < share;
    for (const size_t side : {0, 1}) {
      SentenceCounts& counts =
          drawn.systems[side].counts.sentences.emplace_back(SentenceCounts{
              .index = i, .changed_units = std::vector<uint64_t>(cells)});
      for (size_t cell = 0; cell < cells; ++cell) {
        const auto make =
            cell == 0 && is_harmed ? scenario.harmed : scenario.usual;
        counts.outputs.push_back(make(line[cell])[side]);
        counts.choices.push_back(cell);
      }
    }
  }
  return drawn;
}

absl::Status Simulate(const std::string& path, double margin, int sentences,
                      size_t cells, int trials) {
  TD_ASSIGN_OR_RETURN(const Evaluation real, LoadReport(path));
  if (real.systems.size() != 2 || real.setup.references == 0 ||
      real.setup.options.DistinctCells().size() < cells)
    return Invalid("the report needs two systems, references and ", cells,
                   " cells");
  const Population lines = PopulationOf(real, cells);
  Json passes;
  for (const Scenario& scenario : kScenarios) {
    double share = 0;
    if (scenario.harmed != nullptr) {
      TD_ASSIGN_OR_RETURN(share, ShareFor(scenario, lines, margin));
    }
    Random random(sentences);
    int passed = 0;
    for (int trial = 0; trial < trials; ++trial) {
      Evaluation drawn = DrawTestSet(scenario, lines, share, sentences, random);
      drawn.gates.max_regression = margin;
      if (MakeJudgedReport(std::move(drawn)).verdict->result ==
          GateResult::kPass)
        ++passed;
    }
    passes[scenario.name] = static_cast<double>(passed) / trials;
  }
  std::cout << DumpJson(passes) << '\n';
  return absl::OkStatus();
}

}  // namespace
}  // namespace tokendrop

int main(int argc, char** argv) {
  double margin = 0;
  std::array<int, 3> sizes{};
  bool is_valid = argc == 6 && absl::SimpleAtod(argv[2], &margin);
  for (int i = 0; is_valid && i < 3; ++i)
    is_valid = absl::SimpleAtoi(argv[3 + i], &sizes[i]) && sizes[i] > 0;
  const absl::Status status =
      is_valid
          ? tokendrop::Simulate(argv[1], margin, sizes[0], sizes[1], sizes[2])
          : tokendrop::Invalid(
                "usage: false-passes REPORT.json MARGIN SENTENCES CELLS "
                "TRIALS");
  if (!status.ok()) std::cerr << status.message() << '\n';
  return status.ok() ? 0 : 2;
}
