#include "eval/eval_options.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <set>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "base/sha256.h"
#include "base/unicode.h"

namespace tokendrop {
namespace {

// A sentence's variants are all in memory at once.
constexpr size_t kMaxColumns = 1'000'000;

constexpr std::array kWordRates = {0.0, 0.05, 0.10, 0.15};
constexpr std::array kLineRates = {0.0, 1.0};

template <typename T>
bool HasRepeats(const std::vector<T>& values) {
  return std::set(values.begin(), values.end()).size() < values.size();
}

}  // namespace

absl::Status CheckExamples(absl::Span<const Example> examples) {
  if (examples.empty()) return Invalid("there are no examples");
  absl::flat_hash_set<int64_t> indices;
  for (size_t i = 0; i < examples.size(); ++i) {
    const auto& [index, source, references, noisy_source] = examples[i];
    if (index < 0 || !indices.insert(index).second) {
      return Invalid("examples[", i, "] has index ", index,
                     ", which is negative or already taken");
    }
    if (references.size() != examples[0].references.size()) {
      return Invalid("examples[", i, "] has ", references.size(),
                     " references but examples[0] has ",
                     examples[0].references.size());
    }
    if (noisy_source.has_value() != examples[0].noisy_source.has_value()) {
      return Invalid("of examples[0] and examples[", i,
                     "], only one has a noisy source");
    }
    if (!IsUtf8(source) || !IsUtf8(noisy_source.value_or("")) ||
        !std::ranges::all_of(references, IsUtf8))
      return Invalid("examples[", i, "] is not valid UTF-8");
  }
  return absl::OkStatus();
}

std::string TestSetHash(absl::Span<const Example> examples) {
  Sha256 hash;
  for (const Example& example : examples) {
    hash.AddField(absl::StrCat(example.index, " ", example.references.size()));
    hash.AddField(Compose(example.source));
    for (const std::string& text : example.references) hash.AddField(text);
    if (example.noisy_source) hash.AddField(Compose(*example.noisy_source));
  }
  return hash.Finish();
}

MetricTokenizer ChooseTokenizer(std::string_view target_language,
                                absl::Span<const Example> examples) {
  std::vector<std::string> references;
  for (const Example& example : examples) {
    if (!example.references.empty())
      references.push_back(example.references[0]);
  }
  return ChooseTokenizer(target_language, references);
}

void EvalOptions::SetLists(WordLists words) {
  if (words.misspellings.spellings().empty() &&
      words.informal.spellings().empty())
    return;
  lists = std::make_shared<const WordLists>(std::move(words));
  lists_hash = lists->Hash();
}

void EvalOptions::AddGivenNoise() {
  if (std::ranges::count(noises, kGivenNoise) == 0)
    noises.insert(noises.begin(), kGivenNoise);
}

absl::Span<const double> EvalOptions::RatesOf(NoiseKind noise) const {
  if (!rates.empty() && noise != kGivenNoise) return rates;
  if (noise.HitsLines()) return kLineRates;
  return kWordRates;
}

std::vector<Cell> EvalOptions::Cells() const {
  std::vector<Cell> cells;
  for (const NoiseKind noise : noises) {
    for (const double rate : RatesOf(noise)) cells.push_back({noise, rate});
  }
  return cells;
}

std::vector<size_t> EvalOptions::DistinctCells() const {
  const std::vector<Cell> cells = Cells();
  std::vector<size_t> places;
  bool has_clean = false;
  for (size_t i = 0; i < cells.size(); ++i) {
    if (cells[i].rate > 0 || !std::exchange(has_clean, true))
      places.push_back(i);
  }
  return places;
}

size_t EvalOptions::Columns() const {
  size_t cells = 0;
  for (const NoiseKind noise : noises) cells += RatesOf(noise).size();
  return cells * variants;
}

absl::Status CheckNoiseSources(const EvalOptions& options, bool has_twins) {
  if ((std::ranges::count(options.noises, kGivenNoise) > 0) != has_twins) {
    return Invalid(has_twins
                       ? "a noisy source is measured only as the noise 'given'"
                       : "the noise 'given' needs a noisy source");
  }
  const bool has_misspellings =
      options.lists != nullptr &&
      !options.lists->misspellings.spellings().empty();
  for (const NoiseKind kind : options.noises) {
    if (kind.need() == NoiseKind::Need::kMisspellings && !has_misspellings)
      return Invalid("the noise '", kind.name,
                     "' needs a list of misspellings");
  }
  return absl::OkStatus();
}

absl::Status Validate(const EvalOptions& options) {
  if (options.noises.empty()) return Invalid("no kind of noise is given");
  for (const NoiseKind kind : options.noises)
    TD_RETURN_IF_ERROR(NoiseKind::Parse(kind.name).status());
  for (const double rate : options.rates) {
    TD_RETURN_IF_ERROR(CheckRange("a rate", rate, 0.0, 1.0));
  }
  if (HasRepeats(options.noises)) return Invalid("a noise is given twice");
  if (HasRepeats(options.rates)) return Invalid("a rate is given twice");
  if (options.variants < 1) {
    return Invalid("variants must be at least 1, got ", options.variants);
  }
  TD_RETURN_IF_ERROR(CheckRange<size_t>("noises times rates times variants",
                                        options.Columns(), 1, kMaxColumns));
  TD_RETURN_IF_ERROR(
      CheckRange("fragile sentences", options.fragile_sentences, 0, 1000));
  for (const NoiseKind kind : options.noises) {
    if (options.unit == NoiseUnit::kPiece &&
        kind.target() != NoiseKind::Target::kUnits)
      return Invalid("the noise '", kind.name, "' cannot hit pieces");
  }
  return Validate(options.translate);
}

EvalOptions Settled(EvalOptions options) {
  options.translate.search.n_best = 1;
  std::vector<NoiseKind> made_up = options.noises;
  std::erase(made_up, kGivenNoise);
  if (made_up.empty()) {
    options.rates.assign(kLineRates.begin(), kLineRates.end());
    options.variants = 1;
    return options;
  }
  const absl::Span<const double> first = options.RatesOf(made_up[0]);
  const auto shares = [&](NoiseKind kind) {
    return options.RatesOf(kind) == first;
  };
  if (options.rates.empty() && std::ranges::all_of(made_up, shares))
    options.rates.assign(first.begin(), first.end());
  return options;
}

bool SetsOnlyBeam(const SearchOptions& search) {
  return search == SearchOptions{.beam = search.beam};
}

std::string FormatExactly(double value) {
  std::array<char, 32> text{};
  return {text.data(),
          std::to_chars(text.data(), text.data() + text.size(), value).ptr};
}

std::string Signature(const EvalOptions& options, int references,
                      std::string_view icu_version) {
  const auto noise = [](std::string* out, NoiseKind kind) {
    *out += kind.name;
  };
  const auto rate = [](std::string* out, double x) {
    *out += FormatExactly(x);
  };
  std::string search;
  options.translate.search.ForEachRecorded(
      [&search](std::string_view name, double value) {
        absl::StrAppend(&search, "|", name, ":", FormatExactly(value));
      });
  return absl::StrCat(
      "unit:", kNoiseUnitNames.Name(options.unit),
      "|variants:", options.variants, "|seed:", options.seed, search, "|",
      Signature(options.bleu), "|nrefs:", references,
      "|noise:", absl::StrJoin(options.noises, ",", noise), "|rates:",
      options.rates.empty() ? "by-kind"
                            : absl::StrJoin(options.rates, ",", rate),
      options.lists_hash.empty() ? "" : "|lists:", options.lists_hash,
      "|icu:", icu_version);
}

}  // namespace tokendrop
