#include "server/http/libre/downloads.h"

#include <openssl/rand.h>

#include <utility>

#include "absl/strings/escaping.h"
#include "absl/time/clock.h"
#include "base/sha256.h"

namespace tokendrop::http {
namespace {

// Even an empty file counts, so the limit also bounds their number.
int64_t RoomFor(size_t bytes) { return static_cast<int64_t>(bytes) + 4096; }

absl::StatusOr<std::string> RandomKey() {
  std::string bytes(16, '\0');
  if (RAND_bytes(reinterpret_cast<unsigned char*>(bytes.data()),
                 static_cast<int>(bytes.size())) != 1)
    return absl::InternalError("the system gives no random numbers");
  return absl::BytesToHexString(bytes);
}

}  // namespace

Downloads::Downloads(const Limit& mib, absl::Duration lifetime)
    : mib_(mib), lifetime_(lifetime), sweeper_([this] {
        while (!closing_.WaitForNotificationWithTimeout(absl::Seconds(1)))
          DropExpired();
      }) {}

absl::Status Downloads::MakeRoom(size_t bytes) {
  const absl::MutexLock lock(mutex_);
  return MakeRoomLocked(bytes);
}

absl::Status Downloads::MakeRoomLocked(size_t bytes) {
  const int64_t needed = RoomFor(bytes);
  TD_RETURN_IF_ERROR(mib_.Check((needed + (1 << 20) - 1) >> 20));
  const auto fits = [&] { return held_ + needed <= mib_.most << 20; };
  for (auto at = entries_.begin(); at != entries_.end() && !fits();)
    at = at->second.was_fetched ? entries_.erase(at) : std::next(at);
  if (fits()) return absl::OkStatus();
  return QueueFull(
      absl::StrCat("files that wait to be fetched fill the server's ",
                   mib_.flag, " of ", mib_.most));
}

absl::StatusOr<std::string> Downloads::Add(File file) {
  TD_ASSIGN_OR_RETURN(std::string key, RandomKey());
  file.bytes.shrink_to_fit();
  const absl::MutexLock lock(mutex_);
  TD_RETURN_IF_ERROR(MakeRoomLocked(file.bytes.size()));
  const auto drop = [this](const File* old) {
    held_ -= RoomFor(old->bytes.size());
    delete old;
  };
  const auto* kept = new File(std::move(file));
  held_ += RoomFor(kept->bytes.size());
  Entry entry{{kept, drop}, absl::Now() + lifetime_};
  entries_.emplace(Sha256Of(key), std::move(entry));
  return key;
}

std::shared_ptr<const Downloads::File> Downloads::Fetch(
    const std::string& key) {
  const absl::MutexLock lock(mutex_);
  const auto found = entries_.find(Sha256Of(key));
  if (found == entries_.end()) return nullptr;
  found->second.was_fetched = true;
  return found->second.file;
}

void Downloads::DropExpired() {
  const absl::MutexLock lock(mutex_);
  std::erase_if(entries_, [now = absl::Now()](const auto& entry) {
    return entry.second.expires <= now;
  });
}

}  // namespace tokendrop::http
