#ifndef TOKENDROP_EVAL_VERDICT_CHECK_GATES_H_
#define TOKENDROP_EVAL_VERDICT_CHECK_GATES_H_

#include <cstddef>

#include "absl/status/status.h"
#include "eval/evaluation.h"

namespace tokendrop {

// Checks, before a run, that each gate would have something to judge in it.
absl::Status CheckGates(const Gates& gates, const Setup& setup, size_t systems);

}  // namespace tokendrop

#endif  // TOKENDROP_EVAL_VERDICT_CHECK_GATES_H_
