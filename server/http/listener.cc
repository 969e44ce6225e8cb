#include "server/http/listener.h"

#include <httplib.h>
#include <re2/re2.h>

#include <algorithm>
#include <chrono>
#include <future>
#include <limits>
#include <system_error>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/time/clock.h"
#include "base/os/files.h"
#include "base/status.h"
#include "proto/address.h"
#include "server/http/connections.h"
#include "server/http/origins.h"
#include "server/trace_headers.h"
#include "server/translate_cost.h"

// These lie in the part of the library that cmake/httplib.cc compiles.
namespace httplib {
namespace tls {
session_t create_session(ctx_t, socket_t);
void free_session(session_t);
bool accept_nonblocking(session_t, socket_t, time_t, time_t, TlsError*);
}  // namespace tls
namespace detail {
template <typename Serve>
bool process_server_socket(const std::atomic<socket_t>&, socket_t, size_t,
                           time_t, time_t, time_t, time_t, time_t, Serve);
template <typename Serve>
bool process_server_socket_ssl(const std::atomic<socket_t>&, tls::session_t,
                               socket_t, size_t, time_t, time_t, time_t, time_t,
                               time_t, Serve);
}  // namespace detail
}  // namespace httplib

namespace tokendrop::http {
namespace {

using Handled = httplib::Server::HandlerResponse;

// The connection that this thread serves.
thread_local Connections::Watch* watch = nullptr;

// After an error, what follows on it may be the rest of a body.
thread_local bool refused = false;

absl::Duration TimeFor(size_t bytes, const ListenerOptions& options) {
  return options.stall_timeout + absl::Seconds(bytes >> 20);
}

absl::Status TooSlow() {
  return absl::DeadlineExceededError(
      "the request came too slowly for the server's --stall-timeout");
}

absl::Status TooLarge(int64_t most_bytes) {
  return absl::OutOfRangeError(
      absl::StrCat("the body is over the limit of ", most_bytes, " bytes"));
}

bool Serves(const Route& route, const std::string& path) {
  const size_t any = route.path.find(':');
  if (any == std::string::npos) return path == route.path;
  return path.starts_with(route.path.substr(0, any)) &&
         path.find('/', any) == std::string::npos;
}

// The library's pool can leave a connection waiting behind a stalled one.
class ThreadForEach final : public httplib::TaskQueue {
 public:
  explicit ThreadForEach(int64_t most) : most_(most) {}

  bool enqueue(std::function<void()> serve) override {
    std::erase_if(threads_, [](const std::future<void>& thread) {
      return thread.wait_for(std::chrono::seconds(0)) ==
             std::future_status::ready;
    });
    if (std::ssize(threads_) >= most_) return false;
    try {
      threads_.push_back(std::async(std::launch::async, std::move(serve)));
    } catch (const std::system_error&) {
      return false;
    }
    return true;
  }

  void shutdown() override { threads_.clear(); }

 private:
  int64_t most_;
  std::vector<std::future<void>> threads_;
};

class IncomingRequest final : public Request {
 public:
  // `reader` is null for a GET.
  IncomingRequest(const httplib::Request& request,
                  const httplib::ContentReader* reader,
                  const ListenerOptions& options)
      : request_(&request), reader_(reader), options_(&options) {}

  std::string Header(const char* name) const override {
    return request_->get_header_value(name);
  }

  std::string peer() const override {
    const std::string& host = request_->remote_addr;
    return host.find(':') == std::string::npos
               ? absl::StrCat("ipv4:", host, ":", request_->remote_port)
               : absl::StrCat("ipv6:[", host, "]:", request_->remote_port);
  }

  std::string path() const override { return request_->path; }

  // Only this peer is told the result, so its headers can mislead nobody else.
  std::string ServerUrl() const override {
    const bool has_tls = !options_->tls_certificate.empty() ||
                         Header("X-Forwarded-Proto").starts_with("https");
    const std::string host = Header("Host");
    return absl::StrCat(
        has_tls ? "https://" : "http://",
        RE2::FullMatch(host, R"([][\w.:-]+)") ? host : options_->address);
  }

  CallContext call() const override {
    return {.cancelled = [own = watch] { return own->peer_left(); }};
  }

  absl::StatusOr<Body> Read(const BodyRules& rules,
                            WorkBudget::Share& share) override {
    const int64_t most_bytes = rules.most_bytes;
    if (std::cmp_greater(request_->get_header_value_u64("Content-Length"),
                         most_bytes))
      return TooLarge(most_bytes);
    const bool has_parts = request_->is_multipart_form_data();
    if (has_parts && !rules.forms)
      return Invalid("the body must be JSON, not a form");
    Body body{.fields = request_->params};
    const absl::Time start = absl::Now();
    absl::Status status;
    size_t size = 0;
    const auto admit = [&](size_t more) {
      size += more;
      watch->CutAt(start + TimeFor(size, *options_));
      if (std::cmp_greater(size, most_bytes)) status = TooLarge(most_bytes);
      if (status.ok() && rules.check) status = rules.check(body, size);
      // It grows by doubling, and a form is copied as it is taken apart.
      if (status.ok() && size > kMostQuickBytes)
        status = share.Resize(4 * static_cast<int64_t>(size));
      return status.ok();
    };
    std::string* text = &body.bytes;
    const auto start_part = [&](const httplib::FormData& part) {
      text = part.name == "file" && !part.filename.empty() && !body.upload
                 ? &body.upload.emplace(Body::Upload{part.filename}).bytes
                 : &body.fields.emplace(part.name, "")->second;
      return admit(part.name.size() + kBytesOfAField);
    };
    const auto append = [&](const char* bytes, size_t count) {
      text->append(bytes, count);
      return admit(count);
    };
    const bool is_whole =
        has_parts ? (*reader_)(start_part, append) : (*reader_)(append);
    TD_RETURN_IF_ERROR(status);
    if (watch->was_cut()) return TooSlow();
    if (!is_whole)
      return Invalid("the body is cut short, malformed or compressed");
    watch->CutAt(absl::InfiniteFuture());
    if (rules.forms && Header("Content-Type")
                           .starts_with("application/x-www-form-urlencoded")) {
      constexpr int kMostFields = 100;
      if (std::ranges::count(body.bytes, '&') >= kMostFields)
        return Invalid("the form has more than the limit of ", kMostFields,
                       " fields");
      httplib::detail::parse_query_text(std::exchange(body.bytes, ""),
                                        body.fields);
    }
    return body;
  }

 private:
  const httplib::Request* request_;
  const httplib::ContentReader* reader_;
  const ListenerOptions* options_;
};

class LibraryListener final : public Listener, httplib::Server {
 public:
  LibraryListener(ListenerOptions options, std::vector<Route> routes)
      : options_(std::move(options)), routes_(std::move(routes)) {
    new_task_queue = [this] {
      return new ThreadForEach(options_.most_connections);
    };
    // The default would let a second server share the port.
    set_socket_options([](int socket) {
      httplib::set_socket_opt(socket, SOL_SOCKET, SO_REUSEADDR, 1);
    });
    set_tcp_nodelay(true);
    // Connections ends a stall sooner, and Request::Read has the limits.
    set_read_timeout(kLongTime);
    set_write_timeout(kLongTime);
    set_payload_max_length(std::numeric_limits<int32_t>::max());
    set_pre_routing_handler(std::bind_front(&LibraryListener::Screen, this));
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
        return Invalid("--http-listen cannot use ", options_.tls_certificate);
    }
    std::string& address = options_.address;
    const size_t colon = address.rfind(':');
    const std::string host = address.starts_with('[')
                                 ? address.substr(1, colon - 2)
                                 : address.substr(0, colon);
    int port = 0;
    if (!absl::SimpleAtoi(address.substr(colon + 1), &port))
      return CannotListen("--http-listen", address);
    const bool any_port = port == 0;
    if (any_port) port = bind_to_any_port(host);
    if (any_port ? port <= 0 : !bind_to_port(host, port))
      return CannotListen("--http-listen", address);
    address = WithPort(address, port);
    serving_ = std::async(std::launch::async, [this] { listen_after_bind(); });
    wait_until_ready();
    return absl::OkStatus();
  }

  const std::string& address() const override { return options_.address; }

  void Shutdown(absl::Duration grace) override { Stop(grace); }

 private:
  static constexpr std::chrono::hours kLongTime{48};

  void Stop(absl::Duration grace) {
    if (!serving_.valid()) return;
    stop();
    if (serving_.wait_for(absl::ToChronoMilliseconds(grace)) !=
        std::future_status::ready)
      connections_.CancelAll();
    serving_.get();
  }

  // The library's own has no way to tell Connections of the socket.
  bool process_and_close_socket(int socket) override {
    const Descriptor closer(socket);
    Connections::Watch own(connections_, socket);
    watch = &own;
    own.CutAt(absl::Now() + options_.stall_timeout);
    const std::function serve = [this](httplib::Stream& stream, bool is_last,
                                       bool& closed) {
      watch->CutAt(absl::Now() + options_.stall_timeout);
      std::string host;
      int port = 0;
      stream.get_remote_ip_and_port(host, port);
      const bool sent = process_request(
          stream, host, port, "", 0, is_last, closed,
          [](httplib::Request& request) { request.ranges.clear(); });
      watch->CutAt(absl::InfiniteFuture());
      return sent && !watch->was_cut() && !std::exchange(refused, false);
    };
    if (tls_ == nullptr) {
      return httplib::detail::process_server_socket(
          svr_sock_, socket, keep_alive_max_count_, keep_alive_timeout_sec_,
          read_timeout_sec_, 0, write_timeout_sec_, 0, serve);
    }
    const std::unique_ptr<void, void (*)(void*)> session(
        httplib::tls::create_session(tls_->tls_context(), socket),
        httplib::tls::free_session);
    return session != nullptr &&
           httplib::tls::accept_nonblocking(session.get(), socket,
                                            read_timeout_sec_, 0, nullptr) &&
           httplib::detail::process_server_socket_ssl(
               svr_sock_, session.get(), socket, keep_alive_max_count_,
               keep_alive_timeout_sec_, read_timeout_sec_, 0,
               write_timeout_sec_, 0, serve);
  }

  void Add(const Route& route) {
    if (route.method == "POST") {
      Post(route.path,
           [this, &route](const httplib::Request& from, httplib::Response& to,
                          const httplib::ContentReader& reader) {
             IncomingRequest request(from, &reader, options_);
             Send(route.handle(request), to);
           });
      return;
    }
    Get(route.path,
        [this, &route](const httplib::Request& from, httplib::Response& to) {
          IncomingRequest request(from, nullptr, options_);
          Send(route.handle(request), to);
        });
  }

  void Send(Response response, httplib::Response& to) const {
    to.status = response.status;
    for (const auto& [name, value] : response.headers)
      to.set_header(name, value);
    if (const auto body = response.shared_body; body && !body->empty()) {
      to.set_content_provider(
          body->size(), response.type,
          [body](size_t offset, size_t length, httplib::DataSink& sink) {
            return sink.write(body->data() + offset, length);
          });
      return;
    }
    if (!response.stream) {
      to.set_content(std::move(response.body), response.type);
      return;
    }
    to.set_chunked_content_provider(
        response.type, [this, stream = std::move(response.stream)](
                           size_t, httplib::DataSink& sink) {
          watch->CutAt(absl::InfiniteFuture());
          stream([&](std::string_view bytes) {
            watch->CutAt(absl::Now() + TimeFor(bytes.size(), options_));
            sink.write(bytes.data(), bytes.size());
            watch->CutAt(absl::InfiniteFuture());
          });
          watch->CutAt(absl::Now() + options_.stall_timeout);
          sink.done();
          return true;
        });
  }

  // Answers all that must not reach a route, before the library reads a body.
  Handled Screen(const httplib::Request& request,
                 httplib::Response& response) const {
    const auto refuse = [&](const absl::Status& status) {
      Send(ErrorResponse(status), response);
      return Handled::Handled;
    };
    if (const std::string origin = request.get_header_value("Origin");
        !origin.empty()) {
      const absl::Status allowed =
          CheckOrigin(options_, origin, request.get_header_value("Host"));
      if (!allowed.ok()) return refuse(allowed);
      response.set_header("Access-Control-Allow-Origin", origin);
      response.set_header("Access-Control-Expose-Headers",
                          "Retry-After, traceparent, x-request-id");
    }
    const auto route = std::ranges::find_if(
        routes_, [&](const Route& each) { return Serves(each, request.path); });
    if (route == routes_.end())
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
    if (route->method != (request.method == "HEAD" ? "GET" : request.method)) {
      refuse(Invalid(route->path, " takes only ", route->method));
      response.status = httplib::MethodNotAllowed_405;
      response.set_header("Allow", route->method);
      return Handled::Handled;
    }
    // Some of LibreTranslate's clients send their key as the body of a GET.
    if (route->method == "GET" &&
        (request.has_header("Transfer-Encoding") ||
         request.get_header_value_u64("Content-Length") > kMostQuickBytes))
      return refuse(TooLarge(kMostQuickBytes));
    return Handled::Unhandled;
  }

  // For every response, the library's own included.
  void Finish(const httplib::Request& request,
              httplib::Response& response) const {
    const size_t bytes = response.body.size() + response.content_length_;
    watch->CutAt(absl::Now() + TimeFor(bytes, options_));
    refused = response.status >= httplib::BadRequest_400;
    if (watch->was_cut() && response.status == httplib::BadRequest_400)
      response.status = httplib::RequestTimeout_408;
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
  Connections connections_;
  std::future<void> serving_;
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
