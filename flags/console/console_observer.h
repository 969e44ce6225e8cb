#ifndef TOKENDROP_FLAGS_CONSOLE_CONSOLE_OBSERVER_H_
#define TOKENDROP_FLAGS_CONSOLE_CONSOLE_OBSERVER_H_

#include <optional>
#include <string_view>

#include "api/observer.h"
#include "flags/console/advice.h"
#include "flags/console/progress.h"

namespace tokendrop {

// Prints what the library tells on standard error, with our flags for the
// options that it names.
class ConsoleObserver final : public Observer {
 public:
  void OnProgress(const Progress& now) override {
    if (!bar_)
      bar_.emplace(std::string(now.subject), std::string(now.unit),
                   now.resumed);
    bar_->Update(now.done, now.total);
    if (now.done == now.total) bar_.reset();
  }

  void OnNote(std::string_view message) override { Note(WithFlags(message)); }
  void OnWarning(std::string_view message) override {
    Warn(WithFlags(message));
  }

 private:
  std::optional<tokendrop::Progress> bar_;  // Of the work under way.
};

}  // namespace tokendrop

#endif  // TOKENDROP_FLAGS_CONSOLE_CONSOLE_OBSERVER_H_
