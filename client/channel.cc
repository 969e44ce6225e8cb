#include "client/channel.h"

#include <grpcpp/client_context.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>

#include <algorithm>
#include <random>
#include <thread>

#include "absl/strings/match.h"
#include "absl/synchronization/notification.h"
#include "absl/time/clock.h"
#include "base/advice.h"
#include "base/os/files.h"
#include "base/status.h"
#include "client/retries.h"
#include "proto/address.h"
#include "proto/pem_files.h"
#include "proto/rpc_status.h"

namespace tokendrop {
namespace {

bool UsesTls(const ConnectionOptions& options) {
  return options.tls || !options.tls_ca.empty() ||
         !options.tls_certificate.empty();
}

absl::StatusOr<std::shared_ptr<grpc::ChannelCredentials>> CredentialsFor(
    const ConnectionOptions& options) {
  if (!UsesTls(options)) return grpc::InsecureChannelCredentials();
  grpc::SslCredentialsOptions tls;
  if (!options.tls_ca.empty()) {
    TD_ASSIGN_OR_RETURN(tls.pem_root_certs, ReadCertificate(options.tls_ca));
  }
  if (!options.tls_certificate.empty()) {
    TD_ASSIGN_OR_RETURN(const Identity identity,
                        ReadIdentity(options.tls_certificate, options.tls_key));
    tls.pem_cert_chain = identity.certificate;
    tls.pem_private_key = identity.key;
  }
  return grpc::SslCredentials(tls);
}

// A machine that vanishes or freezes closes no connection; pings find that out.
// Servers allow one every five seconds.
constexpr absl::Duration kBetweenPings = absl::Seconds(6);

grpc::ChannelArguments ArgumentsFor(const std::string& target,
                                    const ConnectionOptions& options) {
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(-1);
  // The default policy would use only one of the target's addresses.
  arguments.SetLoadBalancingPolicyName("round_robin");
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 200);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 2000);
  // gRPC would look a name up again only 30 seconds after the last time.
  arguments.SetInt(GRPC_ARG_DNS_MIN_TIME_BETWEEN_RESOLUTIONS_MS, 1000);
  const auto patience =
      static_cast<int>(absl::ToInt64Milliseconds(Patience(options.retry_for)));
  arguments.SetInt(GRPC_ARG_MIN_RECONNECT_BACKOFF_MS, patience);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS,
                   static_cast<int>(absl::ToInt64Milliseconds(kBetweenPings)));
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, patience);
  arguments.SetInt("grpc.http2.ping_timeout_ms", patience);
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  // A proxy named in the environment cannot reach our loopback.
  if (IsLocalOnly(target)) arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  return arguments;
}

// Cancels a gRPC call when its CallContext says so, for as long as it lives.
class CancelWatch {
 public:
  CancelWatch(const CallContext& call, grpc::ClientContext& context) {
    if (!call.cancelled) return;
    thread_ = std::jthread([this, &call, &context] {
      while (!over_.WaitForNotificationWithTimeout(absl::Milliseconds(20))) {
        if (call.cancelled()) context.TryCancel();
      }
    });
  }
  CancelWatch(const CancelWatch&) = delete;
  CancelWatch& operator=(const CancelWatch&) = delete;
  ~CancelWatch() { over_.Notify(); }

 private:
  absl::Notification over_;
  std::jthread thread_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Channel>> Channel::Create(
    const std::string& target, const ConnectionOptions& options) {
  if (target.empty()) return Invalid("the server's address is empty");
  std::unique_ptr<Channel> channel(new Channel);
  channel->target_ = target;
  channel->options_ = options;
  if (!options.token_file.empty()) {
    if (!UsesTls(options) && !IsLocalOnly(target) && !options.allow_plaintext) {
      return WithAdvice(
          Invalid("the token would go to ", target,
                  " in the clear, as that is beyond loopback and has no TLS"),
          "use --tls or --tls-ca, or on a network that you trust "
          "--allow-plaintext");
    }
    TD_ASSIGN_OR_RETURN(channel->token_, ReadToken(options.token_file));
  }
  TD_ASSIGN_OR_RETURN(const auto credentials, CredentialsFor(options));
  channel->channel_ = grpc::CreateCustomChannel(target, credentials,
                                                ArgumentsFor(target, options));
  return channel;
}

absl::Status Channel::Call(
    const CallContext& call,
    const std::function<grpc::Status(grpc::ClientContext&)>& attempt) {
  Retries retries(call.deadline, options_.retry_for);
  while (true) {
    TD_RETURN_IF_ERROR(call.Check());
    grpc::ClientContext context;
    context.set_deadline(absl::ToChronoTime(call.deadline));
    if (!token_.empty())
      context.AddMetadata("authorization", "Bearer " + token_);
    const CancelWatch watch(call, context);
    const absl::Status status = FromGrpc(attempt(context));
    if (status.ok()) {
      has_answered_ = true;
      return absl::OkStatus();
    }
    if (absl::IsCancelled(status)) TD_RETURN_IF_ERROR(call.Check());
    std::random_device random;
    const std::optional<absl::Duration> pause =
        retries.PauseAfter(status, has_answered_, absl::Now(),
                           std::uniform_real_distribution()(random));
    if (!pause) return Explain(status);
    for (const absl::Time end = absl::Now() + *pause;
         absl::Now() < end && call.Check().ok();)
      absl::SleepFor(std::min(end - absl::Now(), absl::Milliseconds(20)));
  }
}

absl::Status Channel::Explain(const absl::Status& status) const {
  if (absl::IsUnauthenticated(status))
    return WithAdvice(About(target_, status),
                      "write its --token-file after its --server");
  if (!absl::IsUnavailable(status)) return status;
  const auto says = [&](std::string_view words) {
    return absl::StrContainsIgnoreCase(status.message(), words);
  };
  const bool tls = UsesTls(options_);
  const bool hung_up =
      !has_answered_ && (says("closed") || says("reset") ||
                         says("broken pipe") || says("end of TCP"));
  std::string cause(status.message());
  std::string_view advice;
  if (says("refused") || says("no such file")) {
    cause = "nothing listens there; is tokendrop-server running?";
  } else if (FellSilent(status)) {
    cause =
        "it does not answer; it may be frozen, or the network may drop its "
        "packets";
  } else if (says("certificate has expired") || says("not yet valid")) {
    cause =
        "its certificate has expired or is not valid yet; check that, and this "
        "machine's clock";
  } else if (says("certificate verify failed") ||
             says("CERTIFICATE_VERIFY_FAILED")) {
    cause = "its certificate is not trusted";
    advice = "give its authority with --tls-ca";
  } else if (says("hostname verification") || says("not in peer certificate")) {
    cause = "its certificate is for another host name";
  } else if (says("wrong version number") || says("WRONG_VERSION_NUMBER")) {
    cause = "it speaks plaintext, not TLS";
    advice = "leave out the --tls flags";
  } else if (hung_up && !tls) {
    cause = "it hung up on plaintext, as a TLS server does";
    advice = "use --tls-ca or --tls";
  } else if (tls && (hung_up || says("alert"))) {
    const bool sent = !options_.tls_certificate.empty();
    cause = sent ? "it did not accept the client certificate"
                 : "it needs a client certificate";
    advice = sent ? "check --tls-cert" : "use --tls-cert and --tls-key";
  }
  return WithAdvice(absl::UnavailableError(
                        absl::StrCat("cannot reach ", target_, ": ", cause)),
                    advice);
}

}  // namespace tokendrop
