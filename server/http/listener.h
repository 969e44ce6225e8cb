#ifndef TOKENDROP_SERVER_HTTP_LISTENER_H_
#define TOKENDROP_SERVER_HTTP_LISTENER_H_

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "server/http/exchange.h"

namespace tokendrop::http {

struct ListenerOptions {
  std::string address;                 // HOST:PORT
  std::string flag = "--http-listen";  // For messages.

  // As in ListenOptions.
  std::string tls_certificate;
  std::string tls_key;
  std::string tls_client_ca;

  // Pages of these origins may call, besides the server's own. "*" is any.
  std::vector<std::string> origins;

  // A request, or a response, gets this long and a second for each MiB.
  absl::Duration stall_timeout = absl::Seconds(30);

  // See Connections.
  int64_t most_connections = 512;

  // The time that a request or a response of so many `bytes` may take.
  absl::Duration TimeFor(size_t bytes) const {
    return stall_timeout + absl::Seconds(bytes >> 20);
  }
};

struct Route {
  std::string method;  // GET or POST.
  std::string path;    // An end of "/:name" stands for any last part.
  std::function<Response(Request&)> handle;
};

// An open HTTP port.
class Listener {
 public:
  static absl::StatusOr<std::unique_ptr<Listener>> Start(
      ListenerOptions options, std::vector<Route> routes);
  virtual ~Listener() = default;

  // With the port that was really bound.
  virtual const std::string& address() const = 0;

  // Starts no more requests, not even on connections that are open, and cancels
  // those that outlast `grace`.
  virtual void Shutdown(absl::Duration grace) = 0;
};

}  // namespace tokendrop::http

#endif  // TOKENDROP_SERVER_HTTP_LISTENER_H_
