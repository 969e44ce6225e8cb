// LikelyOutputs against the softmax of all logits, in plain loops.

#include "model/backends/cpu/likely_outputs.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <vector>

#include "testing/support/portable_check.h"

namespace tokendrop {
namespace {

using portable::Check;
using portable::CheckNear;
using portable::Draw;

constexpr size_t kIn = 192;
constexpr size_t kOut =
    4500;  // More than are read at once, in no whole panels.
constexpr size_t kRows = 6;
constexpr TokenId kNoWord = 7;

// As in a trained model, the channels differ in size and are not centred, and
// each row points at a few outputs.
struct Case {
  explicit Case(bool fits_bf16) {
    Random random(1);
    weights = Draw(random, kOut * kIn);
    bias = Draw(random, kOut);
    bias[kNoWord] = kNever;
    const auto size = [](size_t k) { return k % 50 == 0 ? 30.0F : 1.0F; };
    for (size_t r = 0; r < kRows; ++r) {
      for (size_t k = 0; k < kIn; ++k) {
        const auto toward = [&](size_t output) {
          return weights[output * kIn + k];
        };
        Inputs()[r][k] =
            (0.2F * toward(Favourite(r)) + 0.17F * toward(100 + r) +
             0.15F * toward(kNoWord + 300 * r)) /
            size(k);
      }
    }
    for (size_t i = 0; i < weights.size(); ++i) {
      float& weight = weights[i] = (weights[i] + 2) * size(i % kIn);
      if (fits_bf16)
        weight = std::bit_cast<float>(std::bit_cast<int32_t>(weight) & ~0xffff);
    }
    for (size_t r = 0; r < kRows; ++r)
      expected.push_back(LogSoftmax(Inputs()[r]));
  }

  static TokenId Favourite(size_t row) { return kOut - 1 - 700 * row; }

  simd::Rows Inputs() { return {inputs.data(), kRows, kIn}; }

  std::vector<float> LogSoftmax(const float* x) const {
    std::vector<double> logits(kOut);
    double sum = 0;
    for (size_t o = 0; o < kOut; ++o) {
      logits[o] =
          std::inner_product(x, x + kIn, &weights[o * kIn], double{bias[o]});
      sum += std::exp(logits[o]);
    }
    for (double& logit : logits) logit -= std::log(sum);
    return {logits.begin(), logits.end()};
  }

  OutputTable Table(FirstPass first_pass) const {
    return {first_pass, kIn, bias, [&](size_t first, absl::Span<float> rows) {
              std::copy_n(&weights[first * kIn], rows.size(), rows.data());
            }};
  }

  std::vector<float> weights;
  std::vector<float> bias;
  std::vector<float> inputs = std::vector(kRows * simd::Rows::Stride(kIn), NAN);
  std::vector<std::vector<float>> expected;
};

std::vector<Candidate> Find(const OutputTable& table, const simd::Rows& x,
                            size_t count,
                            const std::vector<TokenId>& banned = {},
                            const std::vector<TokenId>& wanted = {}) {
  Sequences bans;
  for (size_t r = 0; r < x.count; ++r) bans.Add(banned);
  std::vector<Candidate> found(x.count * count);
  LikelyOutputs().Find(table, x, {count, bans, wanted, found.data()});
  return found;
}

bool AreEqual(absl::Span<const Candidate> a, absl::Span<const Candidate> b) {
  return std::ranges::equal(a, b, [](const Candidate& x, const Candidate& y) {
    return x.id == y.id && x.log_probability == y.log_probability;
  });
}

void CheckLikeliest(Case& c, const OutputTable& table, size_t count,
                    double tolerance) {
  const std::vector<Candidate> found = Find(table, c.Inputs(), count);
  for (size_t r = 0; r < kRows; ++r) {
    std::vector<float> sorted = c.expected[r];
    std::ranges::sort(sorted, std::greater());
    for (size_t i = 0; i < count; ++i) {
      const auto [id, score] = found[r * count + i];
      CheckNear({score, score}, {c.expected[r].at(id), sorted[i]}, tolerance,
                "a candidate by its id and by its rank");
    }
  }
}

void CheckBannedAndWanted(Case& c, const OutputTable& table, double tolerance) {
  // So many that they would fill a shortlist.
  std::vector<TokenId> order(kOut);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, std::greater(),
                    [&](TokenId id) { return c.expected[0][id]; });
  std::vector<TokenId> banned(order.begin(), order.begin() + 300);
  std::ranges::sort(banned);
  const TokenId least_likely = order[kOut - 2];
  const std::vector<Candidate> found =
      Find(table, {c.Inputs()[0], 1, kIn}, 64, banned, {least_likely});
  Check(found.back().id == least_likely, "the wanted piece is last");
  for (const auto [id, score] : found) {
    Check(!std::ranges::binary_search(banned, id), "a banned piece");
    CheckNear({score}, {c.expected[0][id]}, tolerance, "beside bans");
  }
}

void CheckEachRowStandsAlone(Case& c, const OutputTable& table) {
  const std::vector<Candidate> together = Find(table, c.Inputs(), 8);
  ThreadTeam team(3);
  const ThreadTeam::Seat seat(team);
  Check(AreEqual(Find(table, c.Inputs(), 8), together), "with threads");
  Check(AreEqual(Find(table, {c.Inputs()[kRows - 1], 1, kIn}, 2),
                 {&together[(kRows - 1) * 8], 2}),
        "alone, and with fewer candidates");
}

void CheckEmbeddings(const Case& c, const OutputTable& table,
                     double tolerance) {
  std::vector<float> row(kIn);
  for (const size_t output : {size_t{0}, size_t{4096}, kOut - 1}) {
    table.Unpack(output, row.data());
    for (size_t k = 0; k < kIn; ++k) row[k] /= c.weights[output * kIn + k];
    CheckNear(row, std::vector(kIn, 1.0F), tolerance, "an embedding");
  }
}

void ASketchFindsTheLikeliestPieces() {
  static Case c(/*fits_bf16=*/false);
  const OutputTable table = c.Table(FirstPass::kSketch);
  CheckLikeliest(c, table, 3, 0.08);
  CheckBannedAndWanted(c, table, 0.08);
  CheckEachRowStandsAlone(c, table);
  CheckEmbeddings(c, table, 0.02);
}

void AScreenChangesNoResult() {
  static Case cases[] = {Case(/*fits_bf16=*/false), Case(/*fits_bf16=*/true)};
  for (Case& c : cases) {
    const OutputTable table = c.Table(FirstPass::kScreen);
    CheckLikeliest(c, table, 64, 5e-5);
    CheckBannedAndWanted(c, table, 5e-5);
    CheckEachRowStandsAlone(c, table);
    CheckEmbeddings(c, table, 0);
  }
}

// The pieces that were not scored then hold nearly all of the probability.
void EqualLogitsShareTheSoftmaxAndComeByTheirIds() {
  for (const FirstPass first_pass : {FirstPass::kSketch, FirstPass::kScreen}) {
    const OutputTable table(
        first_pass, kIn, std::vector<float>(kOut),
        [](size_t, absl::Span<float> rows) { std::ranges::fill(rows, 1); });
    std::vector<float> x(simd::Rows::Stride(kIn), 0.01F);
    const std::vector<Candidate> found =
        Find(table, {x.data(), 1, kIn}, 4, {1});
    Check(found[0].id == 0 && found[3].id == 4, "by id");
    CheckNear({found[3].log_probability}, {-std::log(float{kOut})}, 0.02,
              "a share");
    x[5] = NAN;
    Check(!std::isfinite(Find(table, {x.data(), 1, kIn}, 4)[0].log_probability),
          "an input that is not a number gives no score");
  }
}

}  // namespace
}  // namespace tokendrop

int main() {
  return tokendrop::portable::RunOnEachTarget(
      {tokendrop::ASketchFindsTheLikeliestPieces,
       tokendrop::AScreenChangesNoResult,
       tokendrop::EqualLogitsShareTheSoftmaxAndComeByTheirIds});
}
