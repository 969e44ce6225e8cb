#include "model/backends/cpu/likely_outputs.h"

#include <algorithm>
#include <cmath>

#include "model/backends/cpu/division.h"

namespace tokendrop {
namespace {

struct PassSettings {
  // Of a shortlist. A row's banned pieces add to the first two. `least` is
  // twice what the widest beam asks for, or more.
  size_t least;
  size_t most;
  float reach;

  size_t sampled;  // So many of a block stand for it in the softmax's sum.

  // Estimates are made for a run of outputs at a time, whatever the threads,
  // and are searched while they are in the cache.
  size_t run;
  size_t rows_at_once;
};

// So many rows share one reading of the first pass's weights.
constexpr size_t kMostRows = 96;

PassSettings SettingsOf(const OutputTable& table) {
  if (table.sketch() != nullptr) {
    const size_t size = std::max<size_t>(160, table.out() / 256);
    return {.least = size,
            .most = size,
            .sampled = simd::kBlock / 4,
            .run = 2048,
            .rows_at_once = simd::kRowsOfEstimate};
  }
  // The errors of the pieces beyond this reach move a log probability about as
  // much as the order of an fp32 sum does.
  return {.least = 128,
          .most = 2048,
          .reach = 12,
          .sampled = simd::kBlock,
          .run = 512,
          .rows_at_once = kMostRows};
}

// The sum of exp over the logits whose estimates are below `bar`, as a share of
// that over those estimates. Both are taken to be normal: the estimates with
// this `mean` and `variance`, of which `noise` comes from their errors.
double TrueShare(double bar, double mean, double variance, double noise) {
  variance = std::max({variance, noise, 1e-20});
  // Weighting a normal by exp moves its mean up by what it shares with that.
  const auto below_bar = [&](double shared) {
    return std::erfc((mean + shared - bar) / std::sqrt(2 * variance)) + 1e-300;
  };
  return std::min(
      std::exp(-noise / 2) * below_bar(variance - noise) / below_bar(variance),
      1.0);
}

// Adds a list of later ids.
void Join(simd::Shortlist& later, simd::Shortlist& list) {
  simd::Prune(later);
  std::copy_n(later.estimates, later.size, list.estimates + list.size);
  std::copy_n(later.ids, later.size, list.ids + list.size);
  list.size += later.size;
  simd::Prune(list);
}

// Where `id` is in the list, or would be.
size_t PlaceOf(TokenId id, const simd::Shortlist& list) {
  return std::lower_bound(list.ids, list.ids + list.size, id) - list.ids;
}

bool Holds(const simd::Shortlist& list, TokenId id) {
  return std::binary_search(list.ids, list.ids + list.size, id);
}

}  // namespace

// The work for the rows `x`, of which the first is row `first_row` of `query`.
class LikelyOutputs::Pass {
 public:
  Pass(LikelyOutputs& memory, const OutputTable& table, const simd::Rows& x,
       const CandidateQuery& query, size_t first_row)
      : memory_(memory),
        table_(table),
        settings_(SettingsOf(table)),
        x_(x),
        query_(query),
        first_row_(first_row),
        runs_((table.padded() + settings_.run - 1) / settings_.run),
        by_runs_(runs_, x.count * table.in() * table.out()),
        balanced_{memory.balanced_.Hold<float>(x.count * x.stride()), x.count,
                  x.width},
        noise_(memory.noise_.Hold<float>(x.count)),
        samples_(memory.samples_.Hold<simd::Sample>(x.count * runs_)) {}

  void Run() {
    PrepareInputs();
    for (size_t part = 0; part < by_runs_.parts(); ++part)
      StartLists(memory_.spaces_[part]);
    by_runs_.Run([&](size_t part, size_t first, size_t end) {
      for (size_t run = first; run < end; ++run)
        OfferRun(run, memory_.spaces_[part]);
    });
    // No more parts than there are workspaces in use.
    const size_t parts = std::min(by_runs_.parts(), x_.count);
    ThreadTeam::Run(static_cast<int>(parts), [&](size_t part) {
      for (size_t row = part; row < x_.count; row += parts)
        FinishRow(row, memory_.spaces_[part]);
    });
  }

 private:
  void PrepareInputs() {
    for (size_t r = 0; r < x_.count; ++r) table_.Balance(x_[r], balanced_[r]);
    if (table_.screen() != nullptr) {
      screen_call_ = memory_.rounded_.Prepare(*table_.screen(), balanced_);
      return;
    }
    tables_ = {memory_.tables_.Hold<uint8_t>(
                   x_.count * simd::SignTables::Stride(x_.width)),
               memory_.steps_.Hold<float>(x_.count)};
    for (size_t r = 0; r < x_.count; ++r) {
      noise_[r] = simd::MakeSignTables(balanced_[r], x_.width, r, tables_) *
                  table_.sketch_variance();
    }
  }

  void StartLists(Workspace& space) const {
    size_t most_banned = 0;
    for (size_t r = 0; r < x_.count; ++r)
      most_banned = std::max(most_banned, query_.banned[first_row_ + r].size());
    const size_t room = simd::Shortlist::Capacity(settings_.most + most_banned);
    space.estimates.Hold<float>(std::min(settings_.rows_at_once, x_.count) *
                                simd::Rows::Stride(settings_.run));
    space.logits.Hold<float>(room);
    space.banned.Hold<TokenId>(room);
    auto* lists = space.lists.Hold<simd::Shortlist>(x_.count);
    auto* estimates = space.listed_estimates.Hold<float>(x_.count * room);
    auto* ids = space.listed_ids.Hold<TokenId>(x_.count * room);
    for (size_t r = 0; r < x_.count; ++r) {
      const size_t banned = query_.banned[first_row_ + r].size();
      lists[r] = {.least = settings_.least + banned,
                  .most = settings_.most + banned,
                  .reach = settings_.reach,
                  .estimates = estimates + r * room,
                  .ids = ids + r * room};
    }
  }

  void OfferRun(size_t run, const Workspace& space) const {
    const size_t first = run * settings_.run;
    const size_t size = std::min(settings_.run, table_.padded() - first);
    for (size_t row = 0; row < x_.count; row += settings_.rows_at_once) {
      const simd::Rows y{space.estimates.data<float>(),
                         std::min(settings_.rows_at_once, x_.count - row),
                         size};
      if (table_.sketch() != nullptr) {
        simd::Estimate(*table_.sketch(), tables_, first, row, y);
      } else {
        simd::LinearCall call = screen_call_;
        call.first_block = first / simd::kBlock;
        call.end_block = (first + size) / simd::kBlock;
        call.y = y.data;
        call.y_stride = y.stride();
        simd::Linear(call);
      }
      for (size_t r = 0; r < y.count; ++r) {
        samples_[(row + r) * runs_ + run] = simd::Offer(
            {y[r], size}, static_cast<TokenId>(first), settings_.sampled,
            space.lists.data<simd::Shortlist>()[row + r]);
      }
    }
  }

  simd::Shortlist JoinedList(size_t row) const {
    const auto of = [&](size_t part) -> simd::Shortlist& {
      return memory_.spaces_[part].lists.data<simd::Shortlist>()[row];
    };
    simd::Prune(of(0));
    for (size_t part = 1; part < by_runs_.parts(); ++part)
      Join(of(part), of(0));
    return of(0);
  }

  // What the outputs that are not in `list` add to the softmax's sum.
  simd::ExpSum Rest(size_t row, const simd::Shortlist& list) const {
    const absl::Span<const simd::Sample> samples(samples_ + row * runs_, runs_);
    auto [most, rest] = Total(samples, &simd::Sample::exps);
    float bar = -kNever;
    for (size_t i = 0; i < list.size; ++i) {
      bar = std::min(bar, list.estimates[i]);
      if (list.ids[i] % simd::kBlock < settings_.sampled)
        rest -= std::exp(list.estimates[i] - most);
    }
    const double weight = simd::kBlock / static_cast<double>(settings_.sampled);
    double share = 1;
    if (table_.screen() != nullptr) {
      most += table_.Shift(x_[row]);
    } else {
      const double each = weight / static_cast<double>(table_.padded());
      double mean = 0;
      double square = 0;
      for (const simd::Sample& sample : samples) {
        mean += sample.sum * each;
        square += sample.squares * each;
      }
      share = TrueShare(bar, mean, square - mean * mean, noise_[row]);
    }
    // As a logarithm, since `most` may be far above every logit.
    const double sum = std::max(rest * weight * share, 1e-30);
    return {most + static_cast<float>(std::log(sum)), 1};
  }

  void FinishRow(size_t row, const Workspace& space) const {
    simd::Shortlist list = JoinedList(row);
    const simd::ExpSum rest = Rest(row, list);
    const TokenId wanted = query_.WantedOf(first_row_ + row);
    const size_t wanted_at = PlaceOf(wanted, list);
    if (wanted >= 0 && !Holds(list, wanted)) {
      std::shift_right(list.ids + wanted_at, list.ids + ++list.size, 1);
      list.ids[wanted_at] = wanted;
    }
    auto* logits = space.logits.data<float>();
    simd::ScoreOutputs(table_.rows(),
                       table_.sketch() != nullptr ? balanced_[row] : x_[row],
                       {list.ids, list.size}, logits);

    // The scan knows a piece by its place in the list.
    auto* banned = space.banned.data<TokenId>();
    size_t count = 0;
    for (const TokenId id : query_.banned[first_row_ + row]) {
      if (Holds(list, id))
        banned[count++] = static_cast<TokenId>(PlaceOf(id, list));
    }
    const absl::Span<Candidate> best = query_.Of(first_row_ + row);
    std::ranges::fill(best, Candidate{.log_probability = kNever});
    const simd::ExpSum scored =
        simd::ScanLogits({logits, list.size}, 0, {banned, count}, best);
    for (Candidate& candidate : best) {
      if (candidate.log_probability != kNever)
        candidate.id = list.ids[candidate.id];
    }
    query_.Finish(first_row_ + row, {scored, rest}, logits[wanted_at]);
  }

  LikelyOutputs& memory_;
  const OutputTable& table_;
  PassSettings settings_;
  simd::Rows x_;
  const CandidateQuery& query_;
  size_t first_row_;
  size_t runs_;
  Division by_runs_;
  simd::Rows balanced_;
  float* noise_;           // For each row, the variance of a sketch's errors.
  simd::Sample* samples_;  // For each row and run.
  simd::SignTables tables_;
  simd::LinearCall screen_call_{};
};

void LikelyOutputs::Find(const OutputTable& table, const simd::Rows& x,
                         const CandidateQuery& query) {
  const size_t passes = (x.count + kMostRows - 1) / kMostRows;
  for (size_t pass = 0; pass < passes; ++pass) {
    const size_t first = x.count * pass / passes;
    const size_t end = x.count * (pass + 1) / passes;
    Pass(*this, table, {x[first], end - first, x.width}, query, first).Run();
  }
}

}  // namespace tokendrop
