#ifndef TOKENDROP_ENGINE_PACE_H_
#define TOKENDROP_ENGINE_PACE_H_

#include <algorithm>
#include <cstdint>
#include <limits>

#include "absl/time/time.h"
#include "api/options.h"

namespace tokendrop {

// What a sentence takes of a step: a row for each hypothesis, and about as much
// again as one row for its source.
inline int BreadthOf(const SearchOptions& search) { return search.beam + 1; }

// The time that so many source tokens take, up to a factor that Pace measures.
inline int64_t WorkOf(int64_t tokens, const SearchOptions& search) {
  const int64_t steps = search.max_length > 0
                            ? std::min<int64_t>(tokens, search.max_length)
                            : tokens;
  return tokens + search.beam * steps;
}

// How fast one worker translates with a model, by the sentences that it has
// finished lately. Their times include second searches, and whatever else took
// the core meanwhile. All is 0 until the first sample.
class Pace {
 public:
  // One finished sentence.
  struct Sample {
    int64_t work = 0;
    int breadth = 0;
    int64_t steps = 0;
    double seconds = 0;        // Its part of those steps' time.
    double passage = 0;        // The seconds from its start to its end.
    double quickest_step = 0;  // In seconds, of all that its batch has taken.
  };

  // `is_busy` says that other sentences were waiting. Only then are batches as
  // large, and so as efficient, as they get.
  void Add(const Sample& sample, bool is_busy, absl::Time now);

  // Whether it has been measured while busy. Until then it may be far too slow.
  bool is_known() const { return busy_samples_ >= kEnoughSamples; }
  absl::Time last_busy() const { return last_busy_; }

  double SecondsFor(int64_t work) const;

  // About how long a typical sentence takes to pass through an empty batch.
  double PassageAlone() const;

  // The same through a batch whose sentences have this breadth together.
  double PassageWith(int breadth) const;

 private:
  static constexpr int kEnoughSamples = 16;

  // Sums of samples, in which older ones count less and less.
  struct Sums {
    double count = 0;
    double work = 0;
    double breadth = 0;
    double steps = 0;
    double seconds = 0;

    void Add(const Sample& sample);
  };

  const Sums& Faster() const;

  // A quiet hour says little of what the next burst will cost, so `busy_`
  // outlasts it. `all_` notices that a machine has become faster.
  Sums all_;
  Sums busy_;
  int64_t busy_samples_ = 0;
  absl::Time last_busy_ = absl::InfinitePast();
  double quickest_step_ = std::numeric_limits<double>::infinity();
};

}  // namespace tokendrop

#endif  // TOKENDROP_ENGINE_PACE_H_
