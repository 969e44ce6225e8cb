#ifndef TOKENDROP_SERVER_ARRIVALS_H_
#define TOKENDROP_SERVER_ARRIVALS_H_

#include <cstdint>

#include "absl/container/flat_hash_set.h"
#include "absl/status/status.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/time.h"

namespace tokendrop {

// The memory of requests that are still arriving. A peer decides how long that
// takes, so it is kept apart from the work budget, and a newcomer is never
// turned away for the sake of one that has stalled.
//
// When the memory is full, the request that wastes the most of it loses its
// place. The waste is its bytes, times the seconds by which it has fallen
// behind a pace of one MiB a second. A quick start earns nothing for later.
// Thread-safe.
class Arrivals {
 public:
  explicit Arrivals(int64_t most_bytes) : most_bytes_(most_bytes) {}

  // Of one request.
  class Place {
   public:
    explicit Place(Arrivals& all) : all_(&all) {}
    Place(const Place&) = delete;
    Place& operator=(const Place&) = delete;
    ~Place();

    // Says that the request has so many `bytes` by `now`. QueueFull once it has
    // lost its place, so ask again now and then while nothing arrives.
    absl::Status Hold(int64_t bytes, absl::Time now);

   private:
    friend class Arrivals;

    // All but the first are under the mutex of `all_`.
    Arrivals* all_;
    int64_t bytes_ = 0;
    absl::Time on_pace_until_ = absl::InfiniteFuture();
    bool is_lost_ = false;
  };

 private:
  void MakeRoom(absl::Time now) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const int64_t most_bytes_;
  absl::Mutex mutex_;
  int64_t held_ ABSL_GUARDED_BY(mutex_) = 0;
  absl::flat_hash_set<Place*> places_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace tokendrop

#endif  // TOKENDROP_SERVER_ARRIVALS_H_
