// open-loop grpc|http IPV4:PORT SECONDS < CALLS: sends each call at its time,
// whatever the server does, and gives it up after SECONDS. gRPC tells the
// server that deadline; over HTTP it only hangs up.
//
// A line of CALLS is a time in seconds, a space and a TranslateRequest in JSON.
// For each it prints how the call ended (answered, refused, late or failed),
// the seconds from its time until then, and a hash of the answer.

#include <arpa/inet.h>
#include <google/protobuf/util/json_util.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <iostream>
#include <memory>
#include <string>
#include <vector>

#include "absl/log/absl_check.h"
#include "absl/strings/match.h"
#include "absl/time/clock.h"
#include "api/errors.h"
#include "proto/rpc_status.h"
#include "tokendrop/v1/translation.grpc.pb.h"

namespace tokendrop {
namespace {

struct Call {
  absl::Duration at;
  std::string json;
  absl::Time due;
  absl::Time deadline;
  const char* outcome = nullptr;
  absl::Duration took;
  size_t hash = 0;

  void End(const char* how, std::string_view answer = "") {
    outcome = how;
    took = absl::Now() - due;
    hash = std::hash<std::string_view>()(answer);
  }
};

class Transport {
 public:
  virtual ~Transport() = default;
  virtual void Send(Call& call) = 0;

  // Ends some of the calls that are over. It waits no longer than `until`.
  virtual void Receive(absl::Time until) = 0;
};

class GrpcTransport final : public Transport {
 public:
  explicit GrpcTransport(const std::string& address) {
    grpc::ChannelArguments arguments;
    arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
    const auto channel = grpc::CreateCustomChannel(
        address, grpc::InsecureChannelCredentials(), arguments);
    ABSL_CHECK(channel->WaitForConnected(
        absl::ToChronoTime(absl::Now() + absl::Seconds(30))));
    stub_ = v1::TranslationService::NewStub(channel);
  }

  void Send(Call& call) override {
    v1::TranslateRequest request;
    ABSL_CHECK_OK(
        google::protobuf::util::JsonStringToMessage(call.json, &request));
    auto* const rpc = new Rpc{.call = &call};
    rpc->context.set_deadline(absl::ToChronoTime(call.deadline));
    stub_->AsyncTranslate(&rpc->context, request, &queue_)
        ->Finish(&rpc->response, &rpc->status, rpc);
  }

  void Receive(absl::Time until) override {
    void* tag = nullptr;
    bool ok = false;
    if (queue_.AsyncNext(&tag, &ok, absl::ToChronoTime(until)) !=
        grpc::CompletionQueue::GOT_EVENT)
      return;
    const std::unique_ptr<Rpc> rpc(static_cast<Rpc*>(tag));
    const absl::Status status = FromGrpc(rpc->status);
    rpc->call->End(status.ok()                        ? "answered"
                   : IsQueueFull(status)              ? "refused"
                   : absl::IsDeadlineExceeded(status) ? "late"
                                                      : "failed",
                   rpc->response.SerializeAsString());
  }

 private:
  struct Rpc {
    Call* call;
    grpc::ClientContext context;
    v1::TranslateResponse response;
    grpc::Status status;
  };

  grpc::CompletionQueue queue_;
  std::unique_ptr<v1::TranslationService::Stub> stub_;
};

// Each call under way has a connection, which is kept for a later one.
class HttpTransport final : public Transport {
 public:
  explicit HttpTransport(const std::string& address) : host_(address) {
    const size_t colon = address.rfind(':');
    address_.sin_port = htons(std::stoi(address.substr(colon + 1)));
    ABSL_CHECK_EQ(inet_pton(AF_INET, address.substr(0, colon).c_str(),
                            &address_.sin_addr),
                  1);
  }

  void Send(Call& call) override {
    Exchange& exchange = exchanges_.emplace_back(&call, !idle_.empty());
    if (exchange.is_reused) {
      exchange.socket = idle_.back();
      idle_.pop_back();
    } else {
      exchange.socket = socket(AF_INET, SOCK_STREAM, 0);
      ABSL_CHECK_EQ(
          connect(exchange.socket, reinterpret_cast<const sockaddr*>(&address_),
                  sizeof(address_)),
          0);
    }
    const std::string request =
        absl::StrCat("POST /v1/translate HTTP/1.1\r\nHost: ", host_,
                     "\r\nContent-Type: application/json\r\nContent-Length: ",
                     call.json.size(), "\r\n\r\n", call.json);
    // If it fails, reading will too.
    send(exchange.socket, request.data(), request.size(), MSG_NOSIGNAL);
  }

  void Receive(absl::Time until) override {
    std::vector<pollfd> sockets;
    for (const Exchange& exchange : exchanges_) {
      sockets.push_back({.fd = exchange.socket, .events = POLLIN});
      until = std::min(until, exchange.call->deadline);
    }
    const timespec wait =
        absl::ToTimespec(std::max(until - absl::Now(), absl::ZeroDuration()));
    ppoll(sockets.data(), sockets.size(), &wait, nullptr);
    std::vector<Call*> again;
    for (size_t i = 0; i < sockets.size(); ++i) {
      Exchange& exchange = exchanges_[i];
      if (sockets[i].revents != 0) {
        if (!Read(exchange)) again.push_back(exchange.call);
      } else if (absl::Now() >= exchange.call->deadline) {
        exchange.call->End("late");
        close(std::exchange(exchange.socket, -1));
      }
    }
    std::erase_if(exchanges_, [](const Exchange& e) { return e.socket < 0; });
    for (Call* call : again) Send(*call);
  }

 private:
  struct Exchange {
    Call* call;
    bool is_reused;
    int socket = -1;
    std::string response;
  };

  // False if the server had closed the connection while it was idle.
  bool Read(Exchange& exchange) {
    std::array<char, 1 << 14> bytes;
    const ssize_t count = read(exchange.socket, bytes.data(), bytes.size());
    std::string& response = exchange.response;
    if (count <= 0) {
      close(std::exchange(exchange.socket, -1));
      if (exchange.is_reused && response.empty()) return false;
      exchange.call->End("failed");
      return true;
    }
    response.append(bytes.data(), count);
    const size_t body = response.find("\r\n\r\n");
    if (body == std::string::npos) return true;
    const std::string head = response.substr(0, body);
    constexpr std::string_view kLength = "Content-Length: ";
    const size_t length =
        std::stoul(head.substr(head.find(kLength) + kLength.size()));
    if (response.size() < body + 4 + length) return true;
    const bool is_refusal = head.starts_with("HTTP/1.1 429") &&
                            absl::StrContains(head, "Retry-After: ");
    exchange.call->End(head.starts_with("HTTP/1.1 200") ? "answered"
                       : is_refusal                     ? "refused"
                                                        : "failed",
                       std::string_view(response).substr(body));
    const int socket = std::exchange(exchange.socket, -1);
    if (absl::StrContains(head, "Connection: close")) {
      close(socket);
    } else {
      idle_.push_back(socket);
    }
    return true;
  }

  std::string host_;
  sockaddr_in address_{.sin_family = AF_INET};
  std::vector<Exchange> exchanges_;
  std::vector<int> idle_;
};

void Offer(std::vector<Call>& calls, absl::Duration patience,
           Transport& transport) {
  const absl::Time start = absl::Now();
  for (Call& call : calls) {
    call.due = start + call.at;
    call.deadline = call.due + patience;
    do {
      transport.Receive(call.due);
    } while (absl::Now() < call.due);
    transport.Send(call);
  }
  for (const Call& call : calls) {
    while (call.outcome == nullptr) transport.Receive(call.deadline + patience);
  }
}

}  // namespace
}  // namespace tokendrop

int main(int argc, char** argv) {
  if (argc != 4) return 2;
  std::vector<tokendrop::Call> calls;
  std::string json;
  for (double at = 0; std::cin >> at && std::getline(std::cin, json);)
    calls.push_back({absl::Seconds(at), json});
  std::unique_ptr<tokendrop::Transport> transport;
  if (std::string_view(argv[1]) == "grpc") {
    transport = std::make_unique<tokendrop::GrpcTransport>(argv[2]);
  } else {
    transport = std::make_unique<tokendrop::HttpTransport>(argv[2]);
  }
  tokendrop::Offer(calls, absl::Seconds(std::stod(argv[3])), *transport);
  for (const tokendrop::Call& call : calls) {
    std::cout << call.outcome << ' ' << absl::ToDoubleSeconds(call.took) << ' '
              << call.hash << '\n';
  }
}
