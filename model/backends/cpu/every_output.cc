#include "model/backends/cpu/every_output.h"

#include <algorithm>
#include <functional>

#include "model/backends/cpu/division.h"

namespace tokendrop {
namespace {

// Logits are scanned in runs of this many blocks, whatever the threads.
constexpr size_t kRunBlocks = 4;
constexpr size_t kRunLogits = kRunBlocks * simd::kBlock;

// Leaves in `best` the largest of both lists; `later` has the higher ids.
void Merge(absl::Span<const Candidate> later, absl::Span<Candidate> best) {
  for (const Candidate& candidate : later) {
    auto* place =
        std::ranges::upper_bound(best, candidate.log_probability,
                                 std::greater(), &Candidate::log_probability);
    if (place == best.end()) return;
    std::shift_right(place, best.end(), 1);
    *place = candidate;
  }
}

}  // namespace

void EveryOutput::Find(const simd::LinearCall& whole,
                       const CandidateQuery& query) {
  const simd::PackedLayer& layer = *whole.layer;
  const size_t rows = whole.x.count;
  const size_t count = query.count;
  const size_t runs = (layer.out + kRunLogits - 1) / kRunLogits;
  const Division division(runs, rows * layer.in * layer.out);
  auto* sums = exp_sums_.Hold<simd::ExpSum>(rows * runs);
  auto* lists = best_.Hold<Candidate>(division.parts() * rows * count);
  auto* wanted_logits = wanted_logits_.Hold<float>(rows);
  const auto best = [&](size_t part, size_t row) {
    return absl::MakeSpan(lists + (part * rows + row) * count, count);
  };
  for (size_t part = 0; part < division.parts(); ++part) {
    logits_[part].Hold<float>(rows * simd::Rows::Stride(kRunLogits));
  }
  division.Run([&](size_t part, size_t first_run, size_t end_run) {
    std::fill_n(best(part, 0).data(), rows * count,
                Candidate{.log_probability = kNever});
    const simd::Rows logits{logits_[part].data<float>(), rows, kRunLogits};
    simd::LinearCall call = whole;
    call.y = logits.data;
    call.y_stride = logits.stride();
    for (size_t run = first_run; run < end_run; ++run) {
      call.first_block = run * kRunBlocks;
      call.end_block = std::min(call.first_block + kRunBlocks, layer.blocks());
      simd::Linear(call);
      const size_t first = run * kRunLogits;
      const size_t size = std::min(kRunLogits, layer.out - first);
      for (size_t row = 0; row < rows; ++row) {
        sums[row * runs + run] =
            simd::ScanLogits({logits[row], size}, static_cast<TokenId>(first),
                             query.banned[row], best(part, row));
        if (const size_t at = query.WantedOf(row) - first; at < size)
          wanted_logits[row] = logits[row][at];
      }
    }
  });
  for (size_t row = 0; row < rows; ++row) {
    std::ranges::copy(best(0, row), query.Of(row).begin());
    for (size_t part = 1; part < division.parts(); ++part)
      Merge(best(part, row), query.Of(row));
    query.Finish(row, {sums + row * runs, runs}, wanted_logits[row]);
  }
}

}  // namespace tokendrop
