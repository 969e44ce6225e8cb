#include "server/http/connections.h"

#include <chrono>
#include <exception>
#include <memory>

namespace tokendrop::http {

void Connections::Add(Descriptor socket) {
  std::erase_if(threads_, [](const std::future<void>& thread) {
    return thread.wait_for(std::chrono::seconds(0)) ==
           std::future_status::ready;
  });
  const auto drop = [this](Connection* connection) {
    const absl::MutexLock lock(mutex_);
    open_.erase(connection);
    delete connection;
  };
  try {
    std::unique_ptr<Connection, decltype(drop)> connection(
        new Connection(std::move(socket)), drop);
    {
      const absl::MutexLock lock(mutex_);
      if (!MakeRoom()) return;
      open_[connection.get()] = false;
    }
    // Room first, as a future that is dropped waits for its thread.
    threads_.reserve(threads_.size() + 1);
    // As an argument, it ends with the thread and not with the future.
    threads_.push_back(std::async(
        std::launch::async, [this](auto own) { serve_(*own); },
        std::move(connection)));
  } catch (const std::exception&) {
    // With no memory or no thread for it, the peer sees it closed.
    return;
  }
}

bool Connections::MakeRoom() {
  if (std::ssize(open_) < most_) return true;
  Connection* longest = nullptr;
  absl::Time earliest = absl::InfiniteFuture();
  for (const auto& [connection, has_request] : open_) {
    const std::optional<absl::Time> since = connection->waiting_since();
    if (!since || *since >= earliest) continue;
    longest = connection;
    earliest = *since;
  }
  if (longest == nullptr) return false;
  longest->Cut();
  open_.erase(longest);
  return true;
}

bool Connections::Mark(Connection& connection, bool has_request) {
  const absl::MutexLock lock(mutex_);
  const auto found = open_.find(&connection);
  if (found == open_.end() || is_closing_) return false;
  found->second = has_request;
  return true;
}

bool Connections::is_closing() const {
  const absl::MutexLock lock(mutex_);
  return is_closing_;
}

void Connections::Close(absl::Duration grace) {
  {
    const absl::MutexLock lock(mutex_);
    const auto is_empty = [this] { return open_.empty(); };
    is_closing_ = true;
    for (const auto& [connection, has_request] : open_) {
      if (!has_request) connection->Cut();
    }
    mutex_.AwaitWithTimeout(absl::Condition(&is_empty), grace);
    for (const auto& [connection, has_request] : open_) connection->Cancel();
    mutex_.AwaitWithTimeout(absl::Condition(&is_empty),
                            absl::Milliseconds(500));
    for (const auto& [connection, has_request] : open_) connection->Cut();
  }
  threads_.clear();
}

}  // namespace tokendrop::http
