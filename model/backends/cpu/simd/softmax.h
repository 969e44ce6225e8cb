// What attention does whatever its keys are stored as. Highway includes this
// file once for each instruction set.
#if defined(TOKENDROP_MODEL_BACKENDS_CPU_SIMD_SOFTMAX_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef TOKENDROP_MODEL_BACKENDS_CPU_SIMD_SOFTMAX_H_
#undef TOKENDROP_MODEL_BACKENDS_CPU_SIMD_SOFTMAX_H_
#else
#define TOKENDROP_MODEL_BACKENDS_CPU_SIMD_SOFTMAX_H_
#endif

#include <algorithm>

#include "model/backends/cpu/simd/math.h"
#include "model/backends/cpu/simd/simd.h"

HWY_BEFORE_NAMESPACE();
namespace tokendrop::simd::HWY_NAMESPACE {

// One query row, and the keys that it sees.
struct Query {
  size_t row;
  size_t position;
  absl::Span<const int32_t> keys;

  // How far apart its heads' scores lie in the scratch.
  size_t padded() const { return RoundUp(keys.size(), kLanes); }
};

// The scores of keys `first` and on, of which there are `count` in all.
HWY_INLINE void StoreScores(Vector scores, size_t first, size_t count,
                            float* to) {
  Store(hn::IfThenElse(hn::FirstN(kTag, std::min(count - first, kLanes)),
                       scores, Set(kNever)),
        to + first);
}

// Adds the relative bias, if there is one, to each head's scores.
HWY_INLINE void AddBias(const AttendCall& call, const Query& query) {
  if (call.bias.empty()) return;
  const size_t span = call.bias.size() / call.heads;
  const size_t count = query.keys.size();
  for (size_t head = 0; head < call.heads; ++head) {
    const float* bias = &call.bias[head * span + span / 2 - query.position];
    float* scores = call.scratch + head * query.padded();
    for (size_t j = 0; j < count; j += kLanes)
      Store(hn::Add(Load(scores + j), Load(bias + j, count - j)), scores + j);
  }
}

// Turns scores into weights of at most 1, and returns their sum.
HWY_INLINE float Exponentiate(float* scores, size_t padded) {
  const Vector most = Set(Maximum(scores, padded));
  Vector total = Set(0);
  for (size_t j = 0; j < padded; j += kLanes) {
    const Vector e = Exp(hn::Sub(Load(scores + j), most));
    Store(e, scores + j);
    total = hn::Add(total, e);
  }
  return hn::ReduceSum(kTag, total);
}

// A cache is far larger than the processor's. So the rows that later groups
// need are fetched a few at a time, between the sums of the present one.
class KeyFetcher {
 public:
  KeyFetcher(const AttendCall& call, const void* table, size_t stride)
      : plan_(call.plan),
        table_(static_cast<const char*>(table)),
        stride_(stride),
        group_(call.first_group),
        next_(plan_->key_offsets[group_]),
        end_(plan_->key_offsets[call.end_group]) {}

  void StartGroup(int group) {
    constexpr int32_t kLead = 192;
    const int32_t needed = plan_->key_offsets[group + 1];
    limit_ = needed;
    while (next_ < limit_) FetchOne();
    limit_ = std::min(needed + kLead, end_);
  }

  HWY_INLINE void FetchOne() {
    const int32_t* offsets = plan_->key_offsets.data();
    const int32_t* keys = plan_->key_rows.data();
    for (; next_ < limit_; ++next_) {
      if (next_ == offsets[group_ + 1]) ++group_;
      // The rows of a beam share most of their past.
      if (group_ > 0 &&
          keys[next_] == keys[next_ - offsets[group_] + offsets[group_ - 1]])
        continue;
      const char* row = table_ + keys[next_++] * stride_;
      for (size_t i = 0; i < stride_; i += kLine)
        __builtin_prefetch(row + i, /*rw=*/0, /*locality=*/2);
      return;
    }
  }

 private:
  const AttentionPlan* plan_;
  const char* table_;
  size_t stride_;  // In bytes.
  int group_;      // That of `next_`.
  int32_t next_;   // Into the plan's `key_rows`, as are the others.
  int32_t end_;
  int32_t limit_ = 0;
};

// Calls `start(keys)` for each group, and then `attend(query)` for its rows.
template <typename Start, typename Attend>
HWY_INLINE void ForEachQuery(const AttendCall& call, KeyFetcher& fetcher,
                             const Start& start, const Attend& attend) {
  const AttentionPlan& plan = *call.plan;
  for (int g = call.first_group; g < call.end_group; ++g) {
    const auto keys =
        absl::MakeConstSpan(plan.key_rows)
            .subspan(plan.key_offsets[g],
                     plan.key_offsets[g + 1] - plan.key_offsets[g]);
    fetcher.StartGroup(g);
    start(keys);
    const size_t first = plan.query_offsets[g];
    const size_t end = plan.query_offsets[g + 1];
    for (size_t row = first; row < end; ++row) {
      attend(
          Query{.row = row,
                .position = keys.size() - (end - row),
                .keys = plan.causal ? keys.subspan(0, row - first + 1) : keys});
    }
  }
}

}  // namespace tokendrop::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // TOKENDROP_MODEL_BACKENDS_CPU_SIMD_SOFTMAX_H_
