#ifndef TOKENDROP_API_OBSERVER_H_
#define TOKENDROP_API_OBSERVER_H_

#include <cstdint>
#include <string_view>

namespace tokendrop {

// Hears how long work is going. The library prints nothing, so this is the only
// way to see its progress and notes. What is not overridden is ignored.
//
// One piece of work makes one call at a time, from any thread. The views last
// only for that call.
class Observer {
 public:
  struct Progress {
    std::string_view subject;  // A system's name, or what is being done.
    std::string_view unit;     // A plural noun, such as "sentences".
    int64_t done = 0;
    int64_t total = 0;    // 0 if it is unknown.
    int64_t resumed = 0;  // The part of `done` that an earlier run did.
  };

  virtual ~Observer() = default;

  virtual void OnProgress(const Progress& /*progress*/) {}

  // Each gets one line with no line break. A warning says that a result may not
  // be what was meant.
  virtual void OnNote(std::string_view /*message*/) {}
  virtual void OnWarning(std::string_view /*message*/) {}
};

}  // namespace tokendrop

#endif  // TOKENDROP_API_OBSERVER_H_
