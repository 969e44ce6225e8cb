// Shows ThreadSanitizer the locks of the packaged Abseil, which was built
// without it. RE2 guards its caches with them, and two threads that use one
// pattern would otherwise seem to race now and then.

#ifdef __SANITIZE_THREAD__

#include <dlfcn.h>
#include <sanitizer/tsan_interface.h>

#include <string>

#include "absl/synchronization/mutex.h"

#define TD_QUOTE(name) #name
#define TD_QUOTE_VALUE(macro) TD_QUOTE(macro)

namespace {

// Abseil's own method of absl::Mutex, by its name in the Itanium ABI.
auto Packaged(const std::string& method) {
  const auto part = [](const std::string& name) {
    return std::to_string(name.size()) + name;
  };
  const std::string symbol =
      "_ZN4absl" + part(TD_QUOTE_VALUE(ABSL_OPTION_INLINE_NAMESPACE_NAME)) +
      part("Mutex") + part(method) + "Ev";
  return reinterpret_cast<void (*)(absl::Mutex*)>(
      dlsym(RTLD_NEXT, symbol.c_str()));
}

}  // namespace

void absl::Mutex::lock() {
  static const auto kPackaged = Packaged("lock");
  kPackaged(this);
  __tsan_acquire(this);
}

void absl::Mutex::lock_shared() {
  static const auto kPackaged = Packaged("lock_shared");
  kPackaged(this);
  __tsan_acquire(this);
}

void absl::Mutex::unlock() {
  static const auto kPackaged = Packaged("unlock");
  __tsan_release(this);
  kPackaged(this);
}

void absl::Mutex::unlock_shared() {
  static const auto kPackaged = Packaged("unlock_shared");
  __tsan_release(this);
  kPackaged(this);
}

#endif  // __SANITIZE_THREAD__
