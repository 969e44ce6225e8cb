#ifndef TOKENDROP_MODEL_BACKENDS_CPU_DIVISION_H_
#define TOKENDROP_MODEL_BACKENDS_CPU_DIVISION_H_

#include <algorithm>
#include <cstddef>

#include "model/backends/cpu/thread_team.h"

namespace tokendrop {

// Shares out `units` of work that cost `cost` multiplications in all.
class Division {
 public:
  Division(size_t units, size_t cost) : units_(units) {
    constexpr size_t kLeastCostOfAPart = 32 << 10;
    parts_ = std::max<size_t>(
        1, std::min<size_t>({units, cost / kLeastCostOfAPart,
                             static_cast<size_t>(ThreadTeam::Width())}));
  }

  size_t parts() const { return parts_; }

  // Calls `work(part, first unit, end unit)`.
  template <typename Work>
  void Run(Work work) const {
    ThreadTeam::Run(static_cast<int>(parts_), [&](size_t part) {
      work(part, units_ * part / parts_, units_ * (part + 1) / parts_);
    });
  }

 private:
  size_t units_;
  size_t parts_;
};

}  // namespace tokendrop

#endif  // TOKENDROP_MODEL_BACKENDS_CPU_DIVISION_H_
