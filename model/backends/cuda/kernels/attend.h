#ifndef TOKENDROP_MODEL_BACKENDS_CUDA_KERNELS_ATTEND_H_
#define TOKENDROP_MODEL_BACKENDS_CUDA_KERNELS_ATTEND_H_

#include "model/backends/cuda/kernels/kernel.h"

namespace tokendrop::gpu {

// A warp takes one head of one row. It splits into teams of kTeam threads, each
// thread with one pack of the head. Every team keeps a running softmax over its
// share of the keys, and the teams are merged at the end.
//
// A block takes the same head of neighbouring rows. Those are mostly one beam,
// whose rows share most of their keys, so the keys come from the L1 cache.
template <typename T, int kTeam>
struct AttendKernel {
  static constexpr int kThreads = 128;
  using Shared = NoSharedMemory;

  static int Blocks(const Attend& job) {
    return BlocksFor(job.count, kRows) * job.heads;
  }

  template <typename Block>
  TD_DEVICE static void Run(const Attend& job, Block& block, Shared&) {
    const int r = block.index() / job.heads * kRows + block.thread() / kWarp;
    if (r >= job.count) return;
    const int team = block.thread() % kWarp / kTeam;
    const int member = block.thread() % kTeam;
    const int head_packs = job.head_width / kPack;
    const Row& row = job.rows[r];
    const Row::List list = job.to_source ? row.source : row.own;
    // Spare members of a team repeat its first pack, and count for nothing.
    const bool spare = member >= head_packs;
    const int head = block.index() % job.heads;
    const Place place{
        .row = r,
        .position = row.position,
        .head = head,
        .column = head * head_packs + (spare ? 0 : member),
        .packs = job.heads * head_packs,
        .slots = reinterpret_cast<const int32_t*>(job.rows) + list.begin,
        .keys = list.end - list.begin};
    const int64_t at = int64_t{r} * place.packs + place.column;

    const Pack<T> given = Load<T>(job.queries, at);
    Pack<float> query;
    TD_UNROLL
    for (int i = 0; i < kPack; ++i)
      query.values[i] = spare ? 0 : given[i] * (job.scale * kLog2OfE);

    Mean mean;
    for (int first = 0; first < place.keys; first += kTeams * kAtOnce)
      AddKeys(job, block, place, query, first + team, mean);
    const Pack<float> out = Merge(block, mean);

    if (team > 0 || spare) return;
    Save(Round<T>(out), job.out, at);
    if (job.fresh == nullptr || row.slot < 0) return;
    TD_UNROLL
    for (int half = 0; half < 2; ++half) {
      Save(Load<T>(job.fresh, place.Index(r, half)), job.cache,
           place.Index(row.slot, half));
    }
  }

 private:
  static constexpr int kRows = kThreads / kWarp;
  static constexpr int kTeams = kWarp / kTeam;

  // A team loads this many keys before it uses any, so that the waits overlap.
  static constexpr int kAtOnce = 4;

  struct Place {
    int row;
    int position;
    int head;
    int column;  // This thread's pack within a row's keys.
    int packs;   // In a row's keys, and so in its values.
    const int32_t* slots;
    int keys;

    // Of this thread's pack in the keys (half 0) or values (half 1) of `slot`.
    TD_DEVICE int64_t Index(int slot, int half) const {
      return (int64_t{slot} * 2 + half) * packs + column;
    }
  };

  // Of values, weighted by 2^score.
  struct Mean {
    PowerSum weights;
    Pack<float> sum = {};

    TD_DEVICE void Raise(float score) {
      const float factor = weights.Raise(score);
      TD_UNROLL
      for (int i = 0; i < kPack; ++i) sum.values[i] *= factor;
    }
  };

  TD_DEVICE static float Bias(const Attend& job, const Place& place, int key) {
    if (job.relative_bias == nullptr) return 0;
    int offset = key - place.position;
    if (offset < -job.reach) offset = -job.reach;
    if (offset > job.reach) offset = job.reach;
    return kLog2OfE * job.relative_bias[place.head * (2 * job.reach + 1) +
                                        job.reach + offset];
  }

  // Adds keys `first`, `first + kTeams`, and so on. One past the end is loaded
  // as the last, and gets no weight.
  template <typename Block>
  TD_DEVICE static void AddKeys(const Attend& job, Block& block,
                                const Place& place, const Pack<float>& query,
                                int first, Mean& mean) {
    Pack<T> keys[kAtOnce];
    Pack<T> values[kAtOnce];
    const int last = place.keys - 1;
    TD_UNROLL
    for (int k = 0; k < kAtOnce; ++k) {
      const int key = first + k * kTeams < last ? first + k * kTeams : last;
      const bool is_fresh = key == last && job.fresh != nullptr;
      const void* from = is_fresh ? job.fresh : job.cache;
      const int slot = is_fresh ? place.row : place.slots[key];
      keys[k] = Load<T>(from, place.Index(slot, 0));
      values[k] = Load<T>(from, place.Index(slot, 1));
    }

    float scores[kAtOnce];
    float best = kMinusInfinity;
    TD_UNROLL
    for (int k = 0; k < kAtOnce; ++k) {
      float score = 0;
      TD_UNROLL
      for (int i = 0; i < kPack; ++i) score += query[i] * keys[k][i];
      TD_UNROLL
      for (int mask = 1; mask < kTeam; mask *= 2)
        score += block.ShuffleXor(score, mask);
      const int key = first + k * kTeams;
      scores[k] = key <= last ? score + Bias(job, place, key) : kMinusInfinity;
      best = fmaxf(best, scores[k]);
    }

    mean.Raise(best);
    TD_UNROLL
    for (int k = 0; k < kAtOnce; ++k) {
      const float weight = mean.weights.Add(scores[k]);
      TD_UNROLL
      for (int i = 0; i < kPack; ++i)
        mean.sum.values[i] += weight * values[k][i];
    }
  }

  // The mean over all teams; zeros for a row of padding, which has no keys.
  template <typename Block>
  TD_DEVICE static Pack<float> Merge(Block& block, Mean mean) {
    float top = mean.weights.top;
    TD_UNROLL
    for (int mask = kTeam; mask < kWarp; mask *= 2)
      top = fmaxf(top, block.ShuffleXor(top, mask));
    mean.Raise(top);
    float total = mean.weights.sum;
    TD_UNROLL
    for (int mask = kTeam; mask < kWarp; mask *= 2) {
      total += block.ShuffleXor(total, mask);
      TD_UNROLL
      for (int i = 0; i < kPack; ++i)
        mean.sum.values[i] += block.ShuffleXor(mean.sum[i], mask);
    }
    const float scale = total == 0 ? 0 : 1 / total;
    TD_UNROLL
    for (int i = 0; i < kPack; ++i) mean.sum.values[i] *= scale;
    return mean.sum;
  }
};

}  // namespace tokendrop::gpu

#endif  // TOKENDROP_MODEL_BACKENDS_CUDA_KERNELS_ATTEND_H_
