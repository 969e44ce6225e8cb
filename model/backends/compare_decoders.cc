#include "model/backends/compare_decoders.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "base/random.h"
#include "base/status.h"

namespace tokendrop {
namespace {

// The third step is the first that a CUDA graph replays.
constexpr int kSteps = 4;
constexpr int kRowsOfASentence = 2;
constexpr int kCandidates = 8;

// In fp16 and bf16, about six times what right kernels reach on an emulated
// card.
double Tolerance(Precision precision) {
  if (precision == Precision::kFp32) return 0.002;
  return precision == Precision::kFp16 ? 0.005 : 0.04;
}

Sequences MakeUpSources(const ModelConfig& config, Random& random) {
  Sequences sources;
  for (const int length : {1, 6, 19}) {
    std::vector<TokenId> ids(std::min(length, config.max_source_length));
    for (TokenId& id : ids)
      id = static_cast<TokenId>(random.Below(config.source_vocabulary_size));
    sources.Add(ids);
  }
  return sources;
}

// The sources' tokens have the first slots, and each step's rows the next.
StepInput MakeUpStep(const ModelConfig& config, const Sequences& sources,
                     int position, Random& random) {
  StepInput input{.source = AttentionPlan::Between(sources, sources, false)};
  for (int s = 0; s <= sources.size(); ++s)
    input.source.query_offsets[s] = s * kRowsOfASentence;
  const int rows = sources.size() * kRowsOfASentence;
  for (int row = 0; row < rows; ++row) {
    std::vector<Slot> history;
    for (int p = 0; p <= position; ++p)
      history.push_back(sources.offsets.back() + p * rows + row);
    input.ids.push_back(
        static_cast<TokenId>(random.Below(config.target_vocabulary_size)));
    input.positions.push_back(position);
    input.slots.push_back(history.back());
    input.history.Add(1, history);
    input.banned.Add({input.ids.back()});
    // Some rows want a token, and some none.
    input.wanted.push_back(row % 3 == 0 ? (input.ids.back() + 1) %
                                              config.target_vocabulary_size
                                        : -1);
  }
  return input;
}

// Compares by rank and by id. Rounding may push an id off the end of a row;
// that id is compared with the last that stayed for its rank. A wanted token
// comes after that one, and may be far less likely.
double MeanGap(absl::Span<const Candidate> trusted,
               absl::Span<const Candidate> tried,
               absl::Span<const TokenId> wanted) {
  const auto gap = [](const Candidate& a, const Candidate& b) {
    return a.log_probability == b.log_probability
               ? 0
               : std::abs(a.log_probability - b.log_probability);
  };
  double sum = 0;
  for (size_t i = 0; i < trusted.size(); ++i) {
    const auto row = tried.subspan(i - i % kCandidates, kCandidates);
    const auto* same = std::ranges::find(row, trusted[i].id, &Candidate::id);
    const int last = kCandidates - (wanted[i / kCandidates] >= 0 ? 2 : 1);
    sum += gap(trusted[i], tried[i]);
    if (trusted[i].log_probability != kNever)
      sum += gap(trusted[i], same != row.end() ? *same : row[last]);
  }
  return sum / 2 / static_cast<double>(trusted.size());
}

}  // namespace

absl::Status CompareDecoders(const ModelConfig& config, Precision precision,
                             StepDecoder& trusted, StepDecoder& tried) {
  Random random(1);
  const Sequences sources = MakeUpSources(config, random);
  std::vector<Slot> slots(sources.ids.size());
  std::iota(slots.begin(), slots.end(), 0);
  TD_RETURN_IF_ERROR(trusted.Encode(sources, slots));
  TD_RETURN_IF_ERROR(tried.Encode(sources, slots));
  for (int step = 0; step < std::min(kSteps, config.max_positions); ++step) {
    const StepInput input = MakeUpStep(config, sources, step, random);
    std::vector<Candidate> expected;
    std::vector<Candidate> found;
    TD_RETURN_IF_ERROR(trusted.Step(input, kCandidates, expected));
    TD_RETURN_IF_ERROR(tried.Step(input, kCandidates, found));
    const double gap = MeanGap(expected, found, input.wanted);
    if (std::isnan(gap) || gap > Tolerance(precision)) {
      return absl::InternalError(absl::StrCat(
          "log-probabilities differ by ", gap, " on average, and ",
          kPrecisionNames.Name(precision), " explains ", Tolerance(precision)));
    }
  }
  return absl::OkStatus();
}

}  // namespace tokendrop
