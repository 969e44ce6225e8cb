#ifndef TOKENDROP_PROTO_CONVERT_H_
#define TOKENDROP_PROTO_CONVERT_H_

#include "absl/status/statusor.h"
#include "api/document.h"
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

// The request has neither a model nor options.
v1::TranslateDocumentRequest ToProto(const Document& document);

// Moves the files out of `request`.
Document TakeDocument(v1::TranslateDocumentRequest& request);

TranslatedDocument FromProto(v1::TranslateDocumentResponse message);
v1::TranslateDocumentResponse ToProto(TranslatedDocument document);

}  // namespace tokendrop

#endif  // TOKENDROP_PROTO_CONVERT_H_
