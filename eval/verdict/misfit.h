#ifndef TOKENDROP_EVAL_VERDICT_MISFIT_H_
#define TOKENDROP_EVAL_VERDICT_MISFIT_H_

#include <optional>
#include <string>

#include "eval/report.h"

// Input that makes scores meaningless. Against references that do not fit, all
// systems score next to nothing, and so none seems to lose anything.
namespace tokendrop {

struct Misfit {
  std::string reason;  // A sentence, without its full stop.

  // Whether a sign of the cause was seen. Otherwise there is only a low score,
  // which a broken system would have too.
  bool has_cause = false;
};

// Needs only the counts, so it serves for saved and merged reports too.
std::optional<Misfit> FindMisfit(const Report& report);

}  // namespace tokendrop

#endif  // TOKENDROP_EVAL_VERDICT_MISFIT_H_
