#ifndef TOKENDROP_SERVER_GRPC_SERVICE_H_
#define TOKENDROP_SERVER_GRPC_SERVICE_H_

#include <atomic>
#include <memory>

#include "server/api.h"

namespace grpc {
class Service;
}

namespace tokendrop {

// The handlers of tokendrop.v1.TranslationService. None of them waits.
// `running` counts the calls whose answers have not left. It and `api` must
// outlive the result.
std::unique_ptr<grpc::Service> NewTranslationService(Api& api,
                                                     std::atomic<int>& running);

}  // namespace tokendrop

#endif  // TOKENDROP_SERVER_GRPC_SERVICE_H_
