#ifndef TOKENDROP_SERVER_API_H_
#define TOKENDROP_SERVER_API_H_

#include <atomic>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "engine/engine.h"
#include "server/arrivals.h"
#include "server/request_limits.h"
#include "server/telemetry.h"
#include "server/work_budget.h"
#include "tokendrop/v1/translation.pb.h"

namespace tokendrop {

// The requests that are still arriving may hold as much as so many messages of
// the largest size. Those that have not shown the token yet are counted apart.
inline constexpr int64_t kMessagesArriving = 8;
inline constexpr int64_t kMostBytesOfStrangers = 32 << 20;

struct ApiOptions {
  Limits limits;

  // A peer that takes nothing for this long, and a second for each MiB, is cut
  // off.
  absl::Duration stall_timeout = absl::Seconds(30);

  // How long a result of /translate_file can be fetched.
  absl::Duration download_timeout = absl::Minutes(10);

  std::string token;  // The bearer token that calls need; empty for none.
};

// The service without a transport: authentication, limits, the RPCs and
// their telemetry. A front end calls Authenticate first and Conclude last, and
// the calls between fill in `record`. Thread-safe.
class Api {
 public:
  using TranslateResult = absl::StatusOr<v1::TranslateResponse>;
  using Send = std::function<void(const v1::NoisyEvalResponse&)>;

  // One of the places for NoisyEval calls, for as long as it lives.
  using Place = std::shared_ptr<void>;

  // `engine` and `telemetry` must outlive this.
  Api(const Engine& engine, Telemetry& telemetry, ApiOptions options = {})
      : engine_(&engine),
        telemetry_(&telemetry),
        options_(std::move(options)),
        budget_(options_.limits.work_mib),
        arrivals_(kMessagesArriving *
                  (options_.limits.message_mib.most << 20)) {}

  const Engine& engine() const { return *engine_; }
  const ApiOptions& options() const { return options_; }
  WorkBudget& budget() { return budget_; }

  // For the requests of callers who have passed Authenticate.
  Arrivals& arrivals() { return arrivals_; }

  // For those of callers who may yet show the token in their request.
  Arrivals& strangers() { return strangers_; }

  // `authorization` is that header's value, or empty.
  absl::Status Authenticate(std::string_view authorization) const;

  // For a request of at most kMostQuickBytes that IsQuickToStart. It does not
  // wait: `done` is called once, here or on a worker.
  void StartTranslate(
      const v1::TranslateRequest& request, const CallContext& call,
      RequestRecord record,
      std::function<void(const RequestRecord&, const TranslateResult&)> done)
      const;

  // For any request. Without a `share`, it must be one for StartTranslate.
  TranslateResult Translate(const v1::TranslateRequest& request,
                            const CallContext& call, WorkBudget::Share* share,
                            RequestRecord& record) const;

  // Call it in the background. `share` is kept at what the call holds, and
  // `observer`, which may be null, hears of its progress on this thread.
  absl::StatusOr<v1::TranslateDocumentResponse> TranslateDocument(
      v1::TranslateDocumentRequest request, const CallContext& call,
      WorkBudget::Share& share, RequestRecord& record,
      Observer* observer) const;

  // QueueFull if none is free.
  absl::StatusOr<Place> TakePlace();

  // The caller holds a Place. `send` writes one message of the stream, and
  // `share` is kept at what the call holds.
  absl::Status NoisyEval(const v1::NoisyEvalRequest& request,
                         const CallContext& call, WorkBudget::Share& share,
                         RequestRecord& record, const Send& send) const;

  v1::ListModelsResponse ListModels() const;

  // Logs and counts a request, and gives the status that its caller gets.
  absl::Status Conclude(const RequestRecord& record, absl::Status status) const;

 private:
  absl::StatusOr<ModelHandle> Admit(const v1::TranslateRequest& request,
                                    TranslateOptions& options,
                                    RequestRecord& record) const;
  TranslateResult Answer(const ModelHandle::Result& result,
                         const std::string& model_hash,
                         const RequestRecord& record) const;

  const Engine* engine_;
  Telemetry* telemetry_;
  const ApiOptions options_;
  WorkBudget budget_;
  Arrivals arrivals_;
  Arrivals strangers_{kMostBytesOfStrangers};
  std::atomic<int> evaluations_ = 0;
};

// For what a large call does besides decoding: parsing, tokenizing, making
// noise and counting n-grams. It puts the calling thread behind the workers for
// good, and turns a lack of memory or of threads into an error.
absl::Status RunInBackground(absl::FunctionRef<absl::Status()> work);

}  // namespace tokendrop

#endif  // TOKENDROP_SERVER_API_H_
