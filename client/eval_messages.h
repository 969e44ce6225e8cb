#ifndef TOKENDROP_CLIENT_EVAL_MESSAGES_H_
#define TOKENDROP_CLIENT_EVAL_MESSAGES_H_

#include "eval/eval_options.h"
#include "tokendrop/v1/translation.pb.h"

// The client's end of NoisyEval. server/eval_messages.h has the other.
namespace tokendrop {

v1::Example ToProto(const Example& example);
v1::NoisyEvalOptions ToProto(const EvalOptions& options);

}  // namespace tokendrop

#endif  // TOKENDROP_CLIENT_EVAL_MESSAGES_H_
