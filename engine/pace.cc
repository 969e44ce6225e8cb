#include "engine/pace.h"

#include <cmath>

namespace tokendrop {

void Pace::Sums::Add(const Sample& sample) {
  // It remembers about a second of work, and at least 32 sentences.
  const double kept = std::max(std::exp(-sample.seconds), 1 - 1.0 / 32);
  count = kept * count + 1;
  work = kept * work + static_cast<double>(sample.work);
  breadth = kept * breadth + sample.breadth;
  steps = kept * steps + static_cast<double>(sample.steps);
  seconds = kept * seconds + sample.seconds;
}

void Pace::Add(const Sample& sample, bool is_busy, absl::Time now) {
  all_.Add(sample);
  quickest_step_ = std::min(quickest_step_, sample.quickest_step);
  if (!is_busy) return;
  busy_.Add(sample);
  ++busy_samples_;
  last_busy_ = now;
}

const Pace::Sums& Pace::Faster() const {
  return is_known() && busy_.seconds * all_.work < all_.seconds * busy_.work
             ? busy_
             : all_;
}

double Pace::SecondsFor(int64_t work) const {
  const Sums& sums = Faster();
  return sums.count > 0 ? static_cast<double>(work) * sums.seconds / sums.work
                        : 0;
}

double Pace::PassageAlone() const {
  return std::isfinite(quickest_step_)
             ? quickest_step_ * all_.steps / all_.count
             : 0;
}

double Pace::PassageWith(int breadth) const {
  const Sums& sums = Faster();
  return sums.count > 0 ? breadth * sums.seconds / sums.breadth : 0;
}

}  // namespace tokendrop
