#ifndef TOKENDROP_SERVER_NOISY_EVAL_H_
#define TOKENDROP_SERVER_NOISY_EVAL_H_

#include <functional>

#include "absl/status/status.h"
#include "server/backend.h"
#include "server/work_budget.h"
#include "tokendrop/v1/translation.pb.h"

namespace tokendrop {

// Checks and answers a NoisyEval request, waiting on the scheduler. `send`
// writes one message of the stream. Keeps `share` at what it holds, and fills
// in `record.model`.
absl::Status RunNoisyEval(
    const Backend& backend, const v1::NoisyEvalRequest& request,
    const CallContext& call, WorkBudget::Share& share, RequestRecord& record,
    const std::function<void(const v1::NoisyEvalResponse&)>& send);

}  // namespace tokendrop

#endif  // TOKENDROP_SERVER_NOISY_EVAL_H_
