#include "eval/verdict/misfit.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <vector>

#include "absl/strings/str_format.h"
#include "base/language.h"

namespace tokendrop {
namespace {

// Unrelated sentences of one kind, such as captions, reach about 3.
constexpr double kLeastFittingBleu = 5;
constexpr int kLargestShift = 8;

struct Shift {
  double evidence = 0;
  int64_t from = 0;  // The first line that shows it, from 0.
  int by = 0;
};

// Finds a stretch of lines whose outputs belong to the references `by` lines
// further on. Such an output shares no three words with its own reference, and
// its length is far nearer to the other's:
//
//   output's length     40  95  22  61  130  18
//   reference's length  41  93  23  88   60 133
//   evidence for +1     -2  -2  -2  +1   +1
//
// The stretch is the run with the largest sum.
Shift StretchShiftedBy(const std::vector<OutputCounts>& lines, int by) {
  double outputs = 1;
  double references = 1;
  for (const OutputCounts& line : lines) {
    outputs += line.characters;
    references += line.reference_characters;
  }
  Shift best;
  Shift run{.by = by};
  for (int64_t i = std::max(0, -by); i < std::ssize(lines) - std::max(0, by);
       ++i) {
    const double expected = lines[i].characters * references / outputs;
    const auto gap = [&](int64_t line) {
      return std::abs(expected - lines[line].reference_characters);
    };
    if (run.evidence <= 0) run = {.from = i, .by = by};
    if (lines[i].word_matches[2] > 0)
      run.evidence -= 2;
    else
      run.evidence += 2 * gap(i + by) < gap(i) ? 1 : -1;
    if (run.evidence > best.evidence) best = run;
  }
  return best;
}

// `column` is empty for the output of the clean source, here and below.
const OutputCounts& OutputOf(const SentenceCounts& sentence,
                             std::optional<size_t> column) {
  return sentence.outputs[column ? sentence.choices[*column] : 0];
}

std::optional<std::string> DescribeShift(const SystemReport& system,
                                         std::optional<size_t> column) {
  std::vector<OutputCounts> lines;
  lines.reserve(system.counts.sentences.size());
  for (const SentenceCounts& sentence : system.counts.sentences)
    lines.push_back(OutputOf(sentence, column));
  Shift best;
  for (int by = -kLargestShift; by <= kLargestShift; ++by) {
    const Shift shift = by == 0 ? Shift() : StretchShiftedBy(lines, by);
    if (shift.evidence > best.evidence) best = shift;
  }
  // A longer test set has more room for a run by chance.
  if (best.evidence < 8 + std::log2(lines.size())) return std::nullopt;
  return absl::StrFormat(
      "From about line %d on, the %s to be shifted by %d line%s", best.from + 1,
      column ? "typed text seems" : "references seem", std::abs(best.by),
      std::abs(best.by) == 1 ? "" : "s");
}

// The best system's BLEU on the lines from `first` up to `end`. Empty if they
// are too short for a low score to mean anything.
std::optional<double> BestBleu(const Report& report, int64_t first, int64_t end,
                               std::optional<size_t> column) {
  constexpr int64_t kLeastFourGrams = 200;
  std::optional<double> best;
  for (const SystemReport& system : report.systems) {
    BleuCounts sum;
    for (int64_t i = first; i < end; ++i)
      sum += OutputOf(system.counts.sentences[i], column).ToBleu();
    if (sum.totals.back() >= kLeastFourGrams)
      best = std::max(best.value_or(0), Bleu(sum, report.setup.options.bleu));
  }
  return best;
}

// Lines that do not correspond score nothing for any system. So they shrink
// every difference, even where the other lines keep the whole score plausible.
std::optional<Misfit> UnrelatedStretch(const Report& report,
                                       std::optional<size_t> column) {
  constexpr int64_t kStretch = 100;
  // Hard text alone does not fall so far below the rest.
  constexpr double kShareOfTheWhole = 0.25;
  const int64_t lines = report.sentences;
  const double least = std::min(
      kLeastFittingBleu,
      kShareOfTheWhole * BestBleu(report, 0, lines, column).value_or(0));
  for (int64_t first = 0; first + kStretch <= lines; first += kStretch / 4) {
    const auto best = BestBleu(report, first, first + kStretch, column);
    if (!best || *best >= least) continue;
    return Misfit{absl::StrFormat(
        "On lines %d to %d no system scores over %.1f BLEU, which is far below "
        "the rest. Most likely the %s not fit there",
        first + 1, first + kStretch, *best,
        column ? "typed text does" : "references do")};
  }
  return std::nullopt;
}

// Blank lines shrink every difference too. Real test sets have a few.
bool AreTooMany(int64_t blank, const Report& report) {
  return blank > 1 && 20 * blank > report.sentences;
}

std::optional<Misfit> BlankReferences(const Report& report) {
  const int64_t blank = std::ranges::count_if(
      report.systems[report.baseline].counts.sentences,
      [](const SentenceCounts& sentence) {
        const OutputCounts& clean = sentence.outputs[0];
        return clean.words > 0 && clean.reference_words == 0 &&
               clean.reference_characters == 0;
      });
  if (!AreTooMany(blank, report)) return std::nullopt;
  return Misfit{absl::StrFormat("%d of the %d references are blank", blank,
                                report.sentences),
                /*has_cause=*/true};
}

std::optional<Misfit> BlankTypedText(const Report& report, size_t column) {
  int64_t blank = 0;
  for (int64_t i = 0; i < report.sentences; ++i) {
    const auto has_lost_all = [&](const SystemReport& system) {
      const SentenceCounts& sentence = system.counts.sentences[i];
      return sentence.outputs[0].words > 0 &&
             OutputOf(sentence, column).words == 0;
    };
    if (std::ranges::all_of(report.systems, has_lost_all)) ++blank;
  }
  if (!AreTooMany(blank, report)) return std::nullopt;
  return Misfit{absl::StrFormat(
      "No system gives any output for %d of the %d typed lines. Most likely "
      "they are blank",
      blank, report.sentences)};
}

// With the two files swapped, a gain on tidy text would count as one on typed.
std::optional<Misfit> SwappedTexts(const Report& report, size_t cell) {
  constexpr double kLeastGap = 2;
  constexpr double kDeviations = 3;  // Of a sign test.
  const EvalOptions& options = report.setup.options;
  const SystemReport& baseline = report.systems[report.baseline];
  double lead = 0;
  double differing = 0;
  for (const SentenceCounts& sentence : baseline.counts.sentences) {
    const double gap =
        Chrf(OutputOf(sentence, cell * options.variants).ToChrf()) -
        Chrf(sentence.outputs[0].ToChrf());
    if (gap == 0) continue;
    lead += std::copysign(1, gap);
    ++differing;
  }
  const double typed = *baseline.results[cell].bleu;
  const double tidy =
      Bleu(CleanCounts(baseline.counts.sentences), options.bleu);
  if (typed < tidy + kLeastGap || lead <= kDeviations * std::sqrt(differing))
    return std::nullopt;
  return Misfit{absl::StrFormat(
                    "The typed text gets %.1f BLEU from %s, and the tidy text "
                    "only %.1f. Most likely the two are swapped",
                    typed, baseline.name, tidy),
                /*has_cause=*/true};
}

// Made-up noise spares the codes of a system's markup, and only those.
bool GotOtherNoise(const Report& report) {
  const auto is_made_up = [](const Cell& cell) {
    return cell.rate > 0 && cell.noise != kGivenNoise;
  };
  const auto differs = [&report](const SystemReport& system) {
    return system.settings.text.markup !=
           report.systems[0].settings.text.markup;
  };
  return std::ranges::any_of(report.setup.options.Cells(), is_made_up) &&
         std::ranges::any_of(report.systems, differs);
}

std::optional<Misfit> TypedTextMisfit(const Report& report) {
  const EvalOptions& options = report.setup.options;
  const std::vector<Cell> cells = options.Cells();
  const size_t cell =
      std::ranges::find(cells, Cell{kGivenNoise, 1}) - cells.begin();
  if (cell == cells.size()) return std::nullopt;
  const size_t column = cell * options.variants;
  if (const auto shift = DescribeShift(report.systems[report.baseline], column))
    return Misfit{*shift, /*has_cause=*/true};
  if (auto blank = BlankTypedText(report, column)) return blank;
  if (auto swapped = SwappedTexts(report, cell)) return swapped;
  double best = 0;
  for (const SystemReport& system : report.systems)
    best = std::max(best, *system.results[cell].bleu);
  if (best >= kLeastFittingBleu) return UnrelatedStretch(report, column);
  return Misfit{absl::StrFormat(
      "No system scores over %.1f BLEU on the typed text. Most likely its "
      "lines are shifted, or it belongs to another test set",
      best)};
}

}  // namespace

std::optional<Misfit> FindMisfit(const Report& report) {
  const Setup& setup = report.setup;
  if (setup.references <= 0 || setup.shard.count > 1) return std::nullopt;
  if (!setup.wrong_language.empty()) {
    return Misfit{absl::StrCat("The references are in ",
                               EnglishName(setup.wrong_language),
                               ", which is not the target language"),
                  /*has_cause=*/true};
  }
  if (GotOtherNoise(report)) {
    return Misfit{
        "The systems differ in their markup, so the noise spared the tags for "
        "one "
        "and not for another. Give all the same markup, or use typed text",
        /*has_cause=*/true};
  }
  const SystemReport& baseline = report.systems[report.baseline];
  if (auto blank = BlankReferences(report)) return blank;
  if (const auto shift = DescribeShift(baseline, std::nullopt))
    return Misfit{*shift, /*has_cause=*/true};

  const auto clean_bleu = [&setup](const SystemReport& system) {
    return Bleu(CleanCounts(system.counts.sentences), setup.options.bleu);
  };
  const double best =
      clean_bleu(*std::ranges::max_element(report.systems, {}, clean_bleu));
  if (best < kLeastFittingBleu) {
    return Misfit{absl::StrFormat(
        "No system scores over %.1f BLEU on clean text. Most likely the "
        "references do not fit: they are shifted by a line, in another "
        "language, or of another test set",
        best)};
  }
  if (clean_bleu(baseline) < kLeastFittingBleu) {
    return Misfit{absl::StrFormat(
        "The baseline, %s, scores only %.1f BLEU on clean text, so any system "
        "would look good beside it. It is broken, or the wrong system is the "
        "baseline",
        baseline.name, clean_bleu(baseline))};
  }
  if (auto stretch = UnrelatedStretch(report, std::nullopt)) return stretch;
  return TypedTextMisfit(report);
}

}  // namespace tokendrop
