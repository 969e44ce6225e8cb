#ifndef TOKENDROP_EVAL_RENDER_REPORT_HTML_H_
#define TOKENDROP_EVAL_RENDER_REPORT_HTML_H_

#include <string>

#include "eval/report.h"

namespace tokendrop {

// One page that loads nothing and runs no script: the verdict, plots, tables,
// and telling sentences with their differences marked.
std::string ToHtml(const Report& report);

}  // namespace tokendrop

#endif  // TOKENDROP_EVAL_RENDER_REPORT_HTML_H_
