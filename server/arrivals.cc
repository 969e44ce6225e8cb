#include "server/arrivals.h"

#include <algorithm>

#include "api/errors.h"
#include "api/retry_delay.h"

namespace tokendrop {

Arrivals::Place::~Place() {
  const absl::MutexLock lock(all_->mutex_);
  if (all_->places_.erase(this) > 0) all_->held_ -= bytes_;
}

absl::Status Arrivals::Place::Hold(int64_t bytes, absl::Time now) {
  const absl::MutexLock lock(all_->mutex_);
  if (!is_lost_ && bytes > bytes_) {
    const int64_t more = bytes - bytes_;
    on_pace_until_ =
        std::min(on_pace_until_ + absl::Seconds(more) / (1 << 20), now);
    all_->places_.insert(this);
    all_->held_ += more;
    bytes_ = bytes;
    all_->MakeRoom(now);
  }
  if (!is_lost_) return absl::OkStatus();
  return WithRetryDelay(
      QueueFull("too many requests are arriving at once, and this one was the "
                "furthest behind"),
      absl::Seconds(2));
}

void Arrivals::MakeRoom(absl::Time now) {
  const auto waste = [now](const Place* place) {
    return absl::ToDoubleSeconds(now - place->on_pace_until_) *
           static_cast<double>(place->bytes_);
  };
  while (held_ > most_bytes_) {
    Place* worst = *std::ranges::max_element(places_, {}, waste);
    worst->is_lost_ = true;
    held_ -= worst->bytes_;
    places_.erase(worst);
  }
}

}  // namespace tokendrop
