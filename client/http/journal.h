#ifndef TOKENDROP_CLIENT_HTTP_JOURNAL_H_
#define TOKENDROP_CLIENT_HTTP_JOURNAL_H_

#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "client/http/protocols.h"

namespace tokendrop {

// The answers of an engine, kept as they come, so that none is paid for twice.
// docs/formats.md gives the layout. Thread-safe.
class Journal {
 public:
  // With an empty `path`, none is kept.
  static absl::StatusOr<std::unique_ptr<Journal>> Open(std::string path);

  std::optional<HttpAnswer> Find(const std::string& input) const;
  absl::Status Add(const std::string& input, const HttpAnswer& output);

  // As Find, among the answers that were there when it was opened.
  std::optional<HttpAnswer> FindEarlier(const std::string& input) const;

  // Drops all answers, and `for_good` from the file too.
  absl::Status Clear(bool for_good);

 private:
  std::string path_;
  mutable std::mutex mutex_;
  absl::flat_hash_map<std::string, HttpAnswer> earlier_;
  absl::flat_hash_map<std::string, HttpAnswer> added_;
};

}  // namespace tokendrop

#endif  // TOKENDROP_CLIENT_HTTP_JOURNAL_H_
