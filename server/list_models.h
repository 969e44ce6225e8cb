#ifndef TOKENDROP_SERVER_LIST_MODELS_H_
#define TOKENDROP_SERVER_LIST_MODELS_H_

#include "server/backend.h"
#include "tokendrop/v1/translation.pb.h"

namespace tokendrop {

v1::ListModelsResponse DescribeServer(const Backend& backend);

}  // namespace tokendrop

#endif  // TOKENDROP_SERVER_LIST_MODELS_H_
