#ifndef TOKENDROP_SERVER_HTTP_LIBRE_DOWNLOADS_H_
#define TOKENDROP_SERVER_HTTP_LIBRE_DOWNLOADS_H_

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <thread>

#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "absl/synchronization/notification.h"
#include "absl/time/time.h"
#include "server/request_limits.h"

namespace tokendrop::http {

// Translated files that wait to be fetched, in memory alone. Each is kept for
// its `lifetime`. Only one that has been fetched leaves sooner, to make room.
// Thread-safe.
class Downloads {
 public:
  struct File {
    std::string name;
    std::string bytes;
  };

  Downloads(const Limit& mib, absl::Duration lifetime);
  Downloads(const Downloads&) = delete;
  Downloads& operator=(const Downloads&) = delete;
  ~Downloads() { closing_.Notify(); }

  // Whether Add would take so many bytes now.
  //
  // Errors:
  //   InvalidArgument  they are more than the whole limit.
  //   QueueFull        other files take the room for now.
  absl::Status MakeRoom(size_t bytes);

  // Gives the file's key, which nobody can guess.
  absl::StatusOr<std::string> Add(File file);

  // Null if there is none. A file takes its room until the result is dropped,
  // which must be before this ends.
  std::shared_ptr<const File> Fetch(const std::string& key);

 private:
  struct Entry {
    std::shared_ptr<const File> file;
    absl::Time expires;
    bool was_fetched = false;
  };

  absl::Status MakeRoomLocked(size_t bytes)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void DropExpired();

  const Limit mib_;
  const absl::Duration lifetime_;
  std::atomic<int64_t> held_ = 0;
  absl::Mutex mutex_;
  // By the digest of the key, so that a search's time says nothing about one.
  std::map<std::string, Entry> entries_ ABSL_GUARDED_BY(mutex_);
  absl::Notification closing_;
  std::jthread sweeper_;
};

}  // namespace tokendrop::http

#endif  // TOKENDROP_SERVER_HTTP_LIBRE_DOWNLOADS_H_
