#ifndef TOKENDROP_PROTO_CONVERT_H_
#define TOKENDROP_PROTO_CONVERT_H_

#include "absl/status/statusor.h"
#include "api/translator.h"
#include "tokendrop/v1/translation.pb.h"

// Between messages and plain structs.
namespace tokendrop {

// For v1::TranslateOptions and v1::NoisyEvalOptions, which have a field for
// each option, of the same name. An option that is not set gets its default.
absl::StatusOr<TranslateOptions> ReadTranslateOptions(
    const google::protobuf::Message& message);
void WriteTranslateOptions(const TranslateOptions& options,
                           google::protobuf::Message& message);

Translation FromProto(const v1::Translation& message);
v1::Translation ToProto(const Translation& translation);

}  // namespace tokendrop

#endif  // TOKENDROP_PROTO_CONVERT_H_
