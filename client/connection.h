#ifndef TOKENDROP_CLIENT_CONNECTION_H_
#define TOKENDROP_CLIENT_CONNECTION_H_

#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "api/document.h"
#include "api/model_info.h"
#include "api/translator.h"
#include "eval/counts.h"
#include "eval/eval_options.h"

namespace tokendrop {

struct ConnectionOptions {
  // TLS that trusts the system's authorities. Any file below turns it on too.
  bool tls = false;

  // PEM files: the authority to trust, and a client certificate with its key.
  std::string tls_ca;
  std::string tls_certificate;
  std::string tls_key;

  // Holds the bearer token to send. See `allow_plaintext`.
  std::string token_file;

  // How long to go on retrying a call when a server that has answered before is
  // away. A full queue is retried for as long as the call's deadline allows.
  absl::Duration retry_for = absl::Seconds(30);

  // Lets the token go beyond loopback with no TLS. Otherwise such a connection
  // is refused with InvalidArgument, before anything is sent.
  bool allow_plaintext = false;
};

struct ServerInfo {
  std::vector<ModelInfo> models;
  std::string icu_version;
  int text_version = 1;  // Its kTextHandlingVersion.

  // The most bytes in all the noisy inputs of one source.
  int64_t variant_bytes = int64_t{512} << 20;
};

// A client of one server, or of all the replicas that one target names, which
// it uses in turn. Thread-safe.
class Connection {
 public:
  // `target` is any gRPC target. Fails at once if no server answers.
  static absl::StatusOr<std::shared_ptr<Connection>> Open(
      const std::string& target, const ConnectionOptions& options = {});
  virtual ~Connection() = default;

  // As it was when the connection was opened.
  virtual const ServerInfo& info() const = 0;

  // An empty name means the first model that has the `wanted` languages.
  absl::StatusOr<ModelInfo> FindModel(const std::string& name,
                                      const Direction& wanted = {}) const;

  // Translator::Translate, in as many requests as the server's limits need.
  // Aborted if different weights answer them, as after a reload.
  absl::StatusOr<std::vector<Translation>> Translate(
      const std::string& model, absl::Span<const std::string> sources,
      const TranslateOptions& options, const CallContext& call) {
    return TranslateWith(model, "", sources, options, call);
  }

  // The same, by the weights with the ModelInfo::hash `hash` unless it is
  // empty.
  virtual absl::StatusOr<std::vector<Translation>> TranslateWith(
      const std::string& model, std::string hash,
      absl::Span<const std::string> sources, const TranslateOptions& options,
      const CallContext& call) = 0;

  // As Engine::TranslateDocument, in one request. The server parses the file,
  // so `document.admit` is not called.
  virtual absl::StatusOr<TranslatedDocument> TranslateDocument(
      const std::string& model, const Document& document,
      const TranslateOptions& options, const CallContext& call) = 0;

  // CountChunk through NoisyEval, with the options Settled. Fails if the
  // replica that answers has other weights than `model`.
  virtual absl::StatusOr<Counts> NoisyEval(const ModelInfo& model,
                                           absl::Span<const Example> examples,
                                           const EvalOptions& options,
                                           bool keep_texts,
                                           const CallContext& call) = 0;
};

// One model of a server as a Translator.
class RemoteTranslator final : public Translator {
 public:
  // With a `hash`, a call fails once the model has another. With none, each
  // call gets the model as it is then.
  RemoteTranslator(std::shared_ptr<Connection> connection, std::string model,
                   std::string hash = "")
      : connection_(std::move(connection)),
        model_(std::move(model)),
        hash_(std::move(hash)) {}

  absl::StatusOr<std::vector<Translation>> Translate(
      absl::Span<const std::string> sources, const TranslateOptions& options,
      const CallContext& call) override {
    return connection_->TranslateWith(model_, hash_, sources, options, call);
  }

 private:
  std::shared_ptr<Connection> connection_;
  std::string model_;
  std::string hash_;
};

}  // namespace tokendrop

#endif  // TOKENDROP_CLIENT_CONNECTION_H_
