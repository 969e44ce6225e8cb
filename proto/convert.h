#ifndef TOKENDROP_PROTO_CONVERT_H_
#define TOKENDROP_PROTO_CONVERT_H_

#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "api/translator.h"
#include "eval/eval_options.h"
#include "eval/report.h"
#include "tokendrop/v1/translation.pb.h"

// Between messages and plain structs. An option that is not set gets its
// struct's default.
namespace tokendrop {

absl::StatusOr<SearchOptions> FromProto(const v1::TranslateOptions& message);
v1::TranslateOptions ToProto(const SearchOptions& options);

Translation FromProto(const v1::Translation& message);
v1::Translation ToProto(const Translation& translation);

// Checks that there are examples, with distinct indices and equally many
// references.
absl::StatusOr<std::vector<Example>> ExamplesOf(
    const v1::NoisyEvalRequest& request);
v1::Example ToProto(const Example& example);

// `tokenizer` stands in for one that is not set. `has_twins` says whether the
// examples have noisy sources. The result is valid.
absl::StatusOr<EvalOptions> FromProto(const v1::NoisyEvalOptions& message,
                                      MetricTokenizer tokenizer,
                                      bool has_twins);
v1::NoisyEvalOptions ToProto(const EvalOptions& options);

v1::Report ToProto(const Report& report);

}  // namespace tokendrop

#endif  // TOKENDROP_PROTO_CONVERT_H_
