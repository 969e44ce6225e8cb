#include "eval/verdict/comparison.h"

#include <algorithm>
#include <array>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"

namespace tokendrop {
namespace {

// "a, b and c". A long list ends in the number of the rest.
std::string ListInWords(std::vector<std::string> items) {
  constexpr size_t kMost = 4;
  if (items.size() > kMost) {
    items[kMost - 1] = absl::StrCat(items.size() - kMost + 1, " more");
    items.resize(kMost);
  }
  std::string last = std::move(items.back());
  items.pop_back();
  return items.empty()
             ? last
             : absl::StrCat(absl::StrJoin(items, ", "), " and ", last);
}

bool TranslateAlike(const Counts& a, const Counts& b) {
  return std::ranges::equal(
      a.sentences, b.sentences,
      [](const SentenceCounts& x, const SentenceCounts& y) {
        return x.outputs == y.outputs && x.choices == y.choices;
      });
}

// Empty if there is nothing to say.
std::string SettingsNote(const SystemReport& system,
                         const SystemReport& baseline) {
  const std::string both = absl::StrCat(system.name, " and ", baseline.name);
  if (system.LooksLike(baseline)) {
    return absl::StrCat(
        both, " have the same hash and the same settings",
        TranslateAlike(system.counts, baseline.counts)
            ? ", and translate alike. This compares a system with itself."
            : ", yet they translate differently.");
  }
  // What only one of them has follows from a part that differs, or is unknown.
  std::vector<std::string> own;
  std::vector<std::string> other;
  const auto parts = system.settings.Parts();
  const auto others = baseline.settings.Parts();
  for (size_t i = 0; i < parts.size(); ++i) {
    if (parts[i] == others[i] || parts[i].empty() || others[i].empty())
      continue;
    own.push_back(parts[i]);
    other.push_back(others[i]);
  }
  if (own.empty()) return "";
  return absl::StrFormat(
      "The settings of %s differ, and the scores compare those too: %s has "
      "\"%s\" where %s has \"%s\".",
      both, system.name, absl::StrJoin(own, ", "), baseline.name,
      absl::StrJoin(other, ", "));
}

std::string Standing(const SystemReport& system, const Report& report) {
  const bool has_bleu = report.setup.references > 0;
  std::array<std::vector<std::string>, 3> places;  // Worse, better, unclear.
  for (const size_t cell : report.setup.options.DistinctCells()) {
    const CellScores& scores = system.results[cell];
    const auto& gap = has_bleu ? scores.difference : scores.metric_difference;
    if (!gap) return "";
    const int kind = gap->interval.high < 0 ? 0 : gap->interval.low > 0 ? 1 : 2;
    places[kind].push_back(absl::StrFormat("%s (%+.*f)", TextName(scores.cell),
                                           has_bleu ? 1 : 4, gap->bleu));
  }
  constexpr std::array kWords = {"worse on ", "better on ",
                                 "not measurably different on "};
  std::vector<std::string> clauses;
  for (size_t kind = 0; kind < places.size(); ++kind) {
    if (!places[kind].empty())
      clauses.push_back(kWords[kind] + ListInWords(places[kind]));
  }
  return absl::StrCat("Against ", report.systems[report.baseline].name, ", in ",
                      has_bleu ? "BLEU" : "the other metric", ", ", system.name,
                      " is ", absl::StrJoin(clauses, ". It is "), ".");
}

}  // namespace

std::string TextName(const Cell& cell) {
  if (cell.noise == kGivenNoise)
    return cell.rate == 0 ? "tidy text" : "typed text";
  if (cell.rate == 0) return "clean text";
  return absl::StrCat(cell.noise.name, " noise at ", FormatExactly(cell.rate));
}

std::string Figures(const Difference& difference, int digits) {
  return absl::StrFormat("%+.*f [%+.*f, %+.*f]", digits, difference.bleu,
                         digits, difference.interval.low, digits,
                         difference.interval.high);
}

std::vector<std::string> NotesOn(const Report& report) {
  std::vector<std::string> notes;
  if (report.systems.size() < 2) return notes;
  const SystemReport& baseline = report.systems[report.baseline];
  for (const SystemReport& system : report.systems) {
    if (&system != &baseline) notes.push_back(SettingsNote(system, baseline));
  }
  std::erase(notes, "");
  if (10 * report.distinct_sentences < 9 * report.sentences) {
    notes.push_back(absl::StrFormat(
        "Only %d of the %d sentences differ, and a repeated one adds no "
        "evidence.",
        report.distinct_sentences, report.sentences));
  }
  return notes;
}

std::vector<std::string> Standings(const Report& report) {
  if (report.systems.size() < 2) return {};
  if (report.setup.references == 0 && report.setup.metric.empty()) {
    return {
        "Without references, these scores cannot say which system translates "
        "better. A poor system can be a consistent one."};
  }
  std::vector<std::string> lines;
  lines.reserve(report.systems.size());
  for (const SystemReport& system : report.systems)
    lines.push_back(Standing(system, report));
  std::erase(lines, "");
  return lines;
}

}  // namespace tokendrop
