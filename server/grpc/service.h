#ifndef TOKENDROP_SERVER_GRPC_SERVICE_H_
#define TOKENDROP_SERVER_GRPC_SERVICE_H_

#include <memory>

#include "server/backend.h"

namespace grpc {
class Service;
}

namespace tokendrop {

// The handlers of tokendrop.v1.TranslationService. None of them waits.
std::unique_ptr<grpc::Service> NewTranslationService(Backend backend);

}  // namespace tokendrop

#endif  // TOKENDROP_SERVER_GRPC_SERVICE_H_
