// The HTTP library parses requests and writes responses. We accept the
// connections, and decide how long each stays open.

#include "server/http/listener.h"

#include <httplib.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <future>
#include <limits>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/time/clock.h"
#include "base/status.h"
#include "proto/address.h"
#include "server/http/connections.h"
#include "server/http/incoming_request.h"
#include "server/http/origins.h"
#include "server/trace_headers.h"

namespace tokendrop::http {
namespace {

using Handled = httplib::Server::HandlerResponse;

// One request's turn on its connection.
struct Turn {
  Connection* connection;
  bool is_last = false;
};

// The library's handlers are not told which connection they serve.
thread_local Turn* turn = nullptr;

// A Connection, as the library wants it. Reading and writing do the waiting.
class LibraryStream final : public httplib::Stream {
 public:
  explicit LibraryStream(Connection& connection) : connection_(&connection) {}

  ssize_t read(char* bytes, size_t most) override {
    return connection_->Read(bytes, most);
  }
  ssize_t write(const char* bytes, size_t count) override {
    return connection_->Write(bytes, count);
  }
  socket_t socket() const override { return connection_->socket(); }

  void get_remote_ip_and_port(std::string& ip, int& port) const override {
    sockaddr_storage peer{};
    socklen_t size = sizeof(peer);
    auto* address = reinterpret_cast<sockaddr*>(&peer);
    std::array<char, NI_MAXHOST> host{};
    std::array<char, NI_MAXSERV> service{};
    if (getpeername(socket(), address, &size) == 0 &&
        getnameinfo(address, size, host.data(), host.size(), service.data(),
                    service.size(), NI_NUMERICHOST | NI_NUMERICSERV) == 0 &&
        absl::SimpleAtoi(service.data(), &port))
      ip = host.data();
  }

  // A server needs none of these.
  bool is_readable() const override { return true; }
  bool wait_readable() const override { return true; }
  bool wait_writable() const override { return true; }
  void get_local_ip_and_port(std::string& /*ip*/,
                             int& /*port*/) const override {}
  time_t duration() const override { return 0; }

 private:
  Connection* connection_;
};

bool Serves(const Route& route, const std::string& path) {
  const size_t any = route.path.find(':');
  if (any == std::string::npos) return path == route.path;
  return path.starts_with(route.path.substr(0, any)) &&
         path.find('/', any) == std::string::npos;
}

bool Takes(const Route& route, const std::string& method) {
  return route.method == (method == "HEAD" ? "GET" : method);
}

Response WrongMethod(const Route& route) {
  Response response =
      ErrorResponse(Invalid(route.path, " takes only ", route.method));
  response.status = httplib::MethodNotAllowed_405;
  response.headers["Allow"] = route.method;
  return response;
}

bool IsForwarded(const httplib::Request& request) {
  return std::ranges::any_of(
      std::array{"Forwarded", "Via", "X-Forwarded-For", "X-Forwarded-Host",
                 "X-Forwarded-Proto", "X-Real-IP"},
      [&](const char* name) { return request.has_header(name); });
}

// Whether the next byte on the connection starts the next request.
bool WasReadWhole(const httplib::Request& request) {
  return request.body_consumed_ ||
         (request.method != "POST" &&
          !request.has_header("Transfer-Encoding") &&
          request.get_header_value_u64("Content-Length") == 0);
}

class LibraryListener final : public Listener, httplib::Server {
 public:
  LibraryListener(ListenerOptions options, std::vector<Route> routes)
      : options_(std::move(options)),
        routes_(std::move(routes)),
        connections_(options_.most_connections,
                     std::bind_front(&LibraryListener::Serve, this)) {
    // The default would let a second server share the port.
    set_socket_options([](int socket) {
      httplib::set_socket_opt(socket, SOL_SOCKET, SO_REUSEADDR, 1);
    });
    // Request::Read has the limits.
    set_payload_max_length(std::numeric_limits<int32_t>::max());
    set_pre_routing_handler(std::bind_front(&LibraryListener::Screen, this));
    set_error_handler(
        HandlerWithResponse(std::bind_front(&LibraryListener::Explain, this)));
    set_post_routing_handler(std::bind_front(&LibraryListener::Finish, this));
    for (const Route& route : routes_) Add(route);
  }

  ~LibraryListener() override { Stop(absl::ZeroDuration()); }

  absl::Status Open() {
    if (!options_.tls_certificate.empty()) {
      const std::string& authority = options_.tls_client_ca;
      tls_ = std::make_unique<httplib::SSLServer>(
          options_.tls_certificate.c_str(), options_.tls_key.c_str(),
          authority.empty() ? nullptr : authority.c_str());
      if (!tls_->is_valid())
        return Invalid(options_.flag, " cannot use ", options_.tls_certificate);
    }
    std::string& address = options_.address;
    const size_t colon = address.rfind(':');
    const std::string host = address.starts_with('[')
                                 ? address.substr(1, colon - 2)
                                 : address.substr(0, colon);
    int port = 0;
    if (!absl::SimpleAtoi(address.substr(colon + 1), &port))
      return CannotListen(options_.flag, address);
    const bool any_port = port == 0;
    if (any_port) port = bind_to_any_port(host);
    if (any_port ? port <= 0 : !bind_to_port(host, port))
      return CannotListen(options_.flag, address);
    port_ = Descriptor(svr_sock_);
    // The library's backlog of 5 would drop connections in a burst.
    ::listen(port_.get(), SOMAXCONN);
    address = WithPort(address, port);
    accepting_ = std::async(std::launch::async, [this] { Accept(); });
    return absl::OkStatus();
  }

  const std::string& address() const override { return options_.address; }

  void Shutdown(absl::Duration grace) override { Stop(grace); }

 private:
  void Stop(absl::Duration grace) {
    if (!accepting_.valid()) return;
    shutdown(port_.get(), SHUT_RDWR);
    accepting_.get();
    connections_.Close(grace);
  }

  // Until the port is shut down.
  void Accept() {
    while (true) {
      Descriptor socket(
          accept4(port_.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
      if (socket.get() >= 0) {
        httplib::set_socket_opt(socket.get(), IPPROTO_TCP, TCP_NODELAY, 1);
        connections_.Add(std::move(socket));
      } else if (errno == EINVAL) {
        return;
      } else if (errno != ECONNABORTED) {  // It may lack files or memory.
        absl::SleepFor(absl::Milliseconds(20));
      }
    }
  }

  void Serve(Connection& connection) {
    connection.CutAt(absl::Now() + options_.stall_timeout);
    bool goes_on =
        tls_ == nullptr ||
        connection.AcceptTls(static_cast<SSL_CTX*>(tls_->tls_context()));
    for (size_t count = 1; goes_on; ++count) {
      connection.CutAt(absl::Now() + absl::Seconds(keep_alive_timeout_sec_));
      if (!connection.AwaitRequest()) return;
      goes_on = ServeOne(connection, count == keep_alive_max_count_);
    }
    connection.CutAt(absl::Now() + options_.stall_timeout);
    connection.Linger();
  }

  // False if no other request may follow.
  bool ServeOne(Connection& connection, bool is_last) {
    connection.CutAt(absl::Now() + options_.stall_timeout);
    if (!connection.AwaitHead(kMostUnseenBytes)) {
      const std::string answer = absl::StrCat(
          "HTTP/1.1 ",
          connection.timed_out() ? "408 Request Timeout"
                                 : "431 Request Header Fields Too Large",
          "\r\nConnection: close\r\nContent-Length: 0\r\n\r\n");
      connection.CutAt(absl::Now() + options_.stall_timeout);
      if (!connection.PeerLeft())
        connection.Write(answer.data(), answer.size());
      return false;
    }
    if (!connections_.BeginRequest(connection)) return false;
    Turn own{&connection, is_last};
    turn = &own;
    LibraryStream stream(connection);
    std::string host;
    int port = 0;
    stream.get_remote_ip_and_port(host, port);
    connection.Allow(kMostUnseenBytes + kMostShortBodyBytes);
    const bool sent = process_request(
        stream, host, port, "", 0, /*close_connection=*/false, own.is_last,
        [](httplib::Request& request) { request.ranges.clear(); });
    turn = nullptr;
    return connections_.EndRequest(connection) && sent && !own.is_last;
  }

  void Add(const Route& route) {
    const auto answer = [this, &route](const httplib::Request& from,
                                       httplib::Response& to,
                                       const httplib::ContentReader* reader) {
      IncomingRequest request(from, reader, *turn->connection, options_);
      Send(route.handle(request), to);
    };
    if (route.method == "POST") {
      Post(route.path,
           [answer](const httplib::Request& from, httplib::Response& to,
                    const httplib::ContentReader& reader) {
             answer(from, to, &reader);
           });
      return;
    }
    Get(route.path,
        [answer](const httplib::Request& from, httplib::Response& to) {
          answer(from, to, nullptr);
        });
  }

  void Send(Response response, httplib::Response& to) const {
    to.status = response.status;
    for (const auto& [name, value] : response.headers)
      to.set_header(name, value);
    if (response.stream) {
      to.set_chunked_content_provider(
          response.type, std::bind_front(&LibraryListener::Stream, this,
                                         std::move(response.stream)));
      return;
    }
    std::shared_ptr<const std::string> body = response.shared_body;
    if (response.body.size() >
        kMostShortBodyBytes)  // The library would copy it.
      body = std::make_shared<std::string>(std::exchange(response.body, ""));
    if (body == nullptr || body->empty()) {
      to.set_content(std::move(response.body), response.type);
      return;
    }
    to.set_content_provider(
        body->size(), response.type,
        [held = std::move(response.held), body](size_t offset, size_t length,
                                                httplib::DataSink& sink) {
          return sink.write(body->data() + offset, length);
        });
  }

  bool Stream(const std::function<void(const Response::Write&)>& stream,
              size_t /*offset*/, httplib::DataSink& sink) const {
    Connection& connection = *turn->connection;
    stream([&](std::string_view bytes) {
      connection.CutAt(absl::Now() + options_.TimeFor(bytes.size()));
      // The library copies each chunk twice.
      for (size_t at = 0; at < bytes.size(); at += kMostUnseenBytes) {
        const std::string_view part = bytes.substr(at, kMostUnseenBytes);
        if (!sink.write(part.data(), part.size())) connection.Cut();
      }
    });
    connection.CutAt(absl::Now() + options_.stall_timeout);
    sink.done();
    return true;
  }

  // Null if there is none.
  const Route* RouteOf(const std::string& path) const {
    const auto found = std::ranges::find_if(
        routes_, [&](const Route& each) { return Serves(each, path); });
    return found == routes_.end() ? nullptr : &*found;
  }

  // Answers all that must not reach a route, before the library reads a body.
  Handled Screen(const httplib::Request& request,
                 httplib::Response& response) const {
    const auto refuse = [&](const absl::Status& status) {
      Send(ErrorResponse(status), response);
      return Handled::Handled;
    };
    const std::string host = request.get_header_value("Host");
    const std::string origin = request.get_header_value("Origin");
    absl::Status allowed = CheckHost(options_, host, IsForwarded(request));
    if (!origin.empty()) allowed.Update(CheckOrigin(options_, origin, host));
    if (!allowed.ok()) return refuse(allowed);
    if (!origin.empty()) {
      response.set_header("Access-Control-Allow-Origin", origin);
      response.set_header("Access-Control-Expose-Headers",
                          "Retry-After, traceparent, x-request-id");
    }
    const Route* route = RouteOf(request.path);
    if (route == nullptr)
      return refuse(absl::NotFoundError("this server has no such path"));
    if (request.method == "OPTIONS") {
      response.status = httplib::NoContent_204;
      response.set_header("Access-Control-Allow-Methods", route->method);
      response.set_header(
          "Access-Control-Allow-Headers",
          "Authorization, Content-Type, traceparent, x-request-id");
      response.set_header("Access-Control-Max-Age", "600");
      return Handled::Handled;
    }
    if (!Takes(*route, request.method)) {
      Send(WrongMethod(*route), response);
      return Handled::Handled;
    }
    // Some of LibreTranslate's clients send their key as the body of a GET.
    constexpr size_t kMostBytesOfAGet = 4096;
    if (route->method == "GET" &&
        (request.has_header("Transfer-Encoding") ||
         request.get_header_value_u64("Content-Length") > kMostBytesOfAGet))
      return refuse(BodyTooLarge(kMostBytesOfAGet));
    return Handled::Unhandled;
  }

  // Gives a body to the errors that the library makes itself. It does so for a
  // head that it cannot read, and for a method that it does not know.
  Handled Explain(const httplib::Request& request,
                  httplib::Response& response) const {
    if (response.has_header("Content-Type")) return Handled::Unhandled;
    const Route* route =
        RouteOf(request.target.substr(0, request.target.find('?')));
    if (route != nullptr && request.path.empty() &&
        !Takes(*route, request.method)) {
      Send(WrongMethod(*route), response);
      return Handled::Handled;
    }
    Response error = ErrorResponse(
        response.status >= httplib::InternalServerError_500
            ? absl::InternalError("the server failed")
            : Invalid("the request is malformed or cut short, or a line of its "
                      "head is too long"));
    error.status = response.status;
    Send(std::move(error), response);
    return Handled::Handled;
  }

  // For every response, the library's own included.
  void Finish(const httplib::Request& request,
              httplib::Response& response) const {
    Connection& connection = *turn->connection;
    const size_t bytes = response.body.size() + response.content_length_;
    connection.CutAt(absl::Now() + options_.TimeFor(bytes));
    connection.Allow(0);  // Linger drops the rest of a body.
    if (connection.timed_out() && response.status == httplib::BadRequest_400)
      response.status = httplib::RequestTimeout_408;
    // A busy server refuses many calls, and each must be cheap.
    const bool has_failed = response.status >= httplib::BadRequest_400 &&
                            response.status != httplib::TooManyRequests_429;
    turn->is_last = turn->is_last || has_failed || !WasReadWhole(request) ||
                    connections_.is_closing();
    response.headers.erase("Connection");
    if (turn->is_last) {
      response.headers.erase("Keep-Alive");
      response.set_header("Connection", "close");
    }
    if (response.status == httplib::Unauthorized_401)
      response.set_header("WWW-Authenticate", "Bearer");
    const auto trace = TraceHeaders::From(
        [&](const char* name) { return request.get_header_value(name); });
    for (const auto& [name, value] : trace.Echo())
      response.set_header(name, value);
    response.set_header("Vary", "Origin");
    response.set_header("X-Content-Type-Options", "nosniff");
    response.set_header(
        "Content-Security-Policy",
        "default-src 'self'; img-src data:; frame-ancestors 'none'");
  }

  ListenerOptions options_;
  const std::vector<Route> routes_;
  std::unique_ptr<httplib::SSLServer> tls_;  // Only for its context.
  Descriptor port_;
  Connections connections_;
  std::future<void> accepting_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Listener>> Listener::Start(
    ListenerOptions options, std::vector<Route> routes) {
  auto listener =
      std::make_unique<LibraryListener>(std::move(options), std::move(routes));
  TD_RETURN_IF_ERROR(listener->Open());
  return listener;
}

}  // namespace tokendrop::http
