#ifndef TOKENDROP_EVAL_RENDER_OPENING_H_
#define TOKENDROP_EVAL_RENDER_OPENING_H_

#include <string>
#include <vector>

#include "eval/render/report_tables.h"
#include "eval/report.h"

namespace tokendrop {

// What every format for people begins with, as text that is not yet escaped.
struct Opening {
  // "Verdict: do not ship". Empty if there is no gate and only one system, and
  // then so is the rest.
  std::string headline;

  std::vector<std::string> paragraphs;

  // Each system's scores beside the baseline's. It may have only its header.
  Table table;
};

Opening OpeningOf(const Report& report);

// "ship", "cannot tell" or "do not ship".
const char* InWords(GateResult result);

}  // namespace tokendrop

#endif  // TOKENDROP_EVAL_RENDER_OPENING_H_
