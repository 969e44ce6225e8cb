#ifndef TOKENDROP_SERVER_GRPC_TRANSLATE_H_
#define TOKENDROP_SERVER_GRPC_TRANSLATE_H_

#include <grpcpp/support/byte_buffer.h>

#include <cstddef>

#include "absl/status/status.h"
#include "server/scheduler.h"
#include "server/work_budget.h"
#include "tokendrop/v1/translation.pb.h"

namespace tokendrop {

// A longer request is not even parsed on gRPC's threads, which all calls share.
inline constexpr size_t kMostQuickBytes = 4096;

// Whether a request of at most that size can be tokenized there too.
bool IsQuickToStart(const v1::TranslateRequest& request);

// Fills `wire` with a TranslateResponse, unless `result` is an error.
absl::Status Answer(const Scheduler::Result& result, grpc::ByteBuffer& wire);

// Sizes `share` for `request`, from its bytes and the sentences that it can
// have.
absl::Status ReserveFor(const v1::TranslateRequest& request,
                        const SearchOptions& options, WorkBudget::Share& share);

}  // namespace tokendrop

#endif  // TOKENDROP_SERVER_GRPC_TRANSLATE_H_
