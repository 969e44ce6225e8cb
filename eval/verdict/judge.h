#ifndef TOKENDROP_EVAL_VERDICT_JUDGE_H_
#define TOKENDROP_EVAL_VERDICT_JUDGE_H_

#include "eval/report.h"

namespace tokendrop {

// Applies gates that pass CheckGates to a report that has intervals. A gate
// passes only on evidence: whatever is missing or in doubt gives kCannotTell.
//
// A verdict passes only if every gate does, in every cell. So a system that is
// too bad in one cell passes no more often than that cell alone would let it,
// and the intervals need no widening for their number.
Verdict Judge(const Gates& gates, const Report& report);

// MakeReport, with a warning of input that does not fit, and with the verdict
// if `evaluation` has gates. Those get intervals whatever `intervals` says.
Report MakeJudgedReport(Evaluation evaluation, bool intervals = true,
                        const CallContext& call = {});

}  // namespace tokendrop

#endif  // TOKENDROP_EVAL_VERDICT_JUDGE_H_
