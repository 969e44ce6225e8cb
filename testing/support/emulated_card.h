#ifndef TOKENDROP_TESTING_SUPPORT_EMULATED_CARD_H_
#define TOKENDROP_TESTING_SUPPORT_EMULATED_CARD_H_

#include <cstddef>
#include <functional>
#include <limits>
#include <map>

#include "model/backends/cuda/stream.h"

namespace tokendrop::gpu {

// A GPU made of the CPU. Its streams run the real kernels' code at once, and
// count what they are asked for. New memory is full of NaNs. It must outlive
// its streams and their memory, and is for one thread at a time.
struct EmulatedCard {
  struct Counts {
    int copies_up = 0;
    int copies_down = 0;
    int launches = 0;  // A kernel, a product or a whole recording.
    int allocations = 0;
    int waits = 0;
  };
  struct Allocation {
    Side side;
    size_t bytes;
  };

  StreamFactory Streams(NumberType type);

  Counts counts;
  bool spoils_recordings = false;
  std::function<void(Launch&)> change_launch;  // May be empty.
  size_t free_bytes = std::numeric_limits<size_t>::max();
  std::map<const char*, Allocation> allocations;
};

}  // namespace tokendrop::gpu

#endif  // TOKENDROP_TESTING_SUPPORT_EMULATED_CARD_H_
