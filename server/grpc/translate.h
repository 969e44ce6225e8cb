#ifndef TOKENDROP_SERVER_GRPC_TRANSLATE_H_
#define TOKENDROP_SERVER_GRPC_TRANSLATE_H_

#include "absl/status/status.h"
#include "server/scheduler.h"
#include "server/work_budget.h"
#include "tokendrop/v1/translation.pb.h"

namespace tokendrop {

// Whether it can be tokenized on one of gRPC's threads, which all calls share.
bool IsQuickToStart(const v1::TranslateRequest& request);

// Fills `response`, unless `result` is an error.
absl::Status Answer(const Scheduler::Result& result,
                    v1::TranslateResponse& response);

// Sizes `share` for `request`, from its bytes and the sentences that it can
// have.
absl::Status ReserveFor(const v1::TranslateRequest& request,
                        const SearchOptions& options, WorkBudget::Share& share);

}  // namespace tokendrop

#endif  // TOKENDROP_SERVER_GRPC_TRANSLATE_H_
