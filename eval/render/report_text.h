#ifndef TOKENDROP_EVAL_RENDER_REPORT_TEXT_H_
#define TOKENDROP_EVAL_RENDER_REPORT_TEXT_H_

#include <string>

#include "eval/render/report_tables.h"
#include "eval/report.h"

// Reports in plain-text formats. Users' text stays text in each: no control
// code, no markup and no formula.
namespace tokendrop {

// Columns lined up for a terminal, without the title.
std::string AlignColumns(const Table& table);

// The verdict and its reasons, or with no gate how the systems compare. Empty
// if there is neither.
std::string VerdictText(const Report& report, bool with_table = true);

std::string ToTerminalText(const Report& report);
std::string ToMarkdown(const Report& report);

// Tables to \input into a paper. They need no package.
std::string ToLatex(const Report& report);

// A row for each system and cell, at full precision.
std::string ToCsv(const Report& report);

}  // namespace tokendrop

#endif  // TOKENDROP_EVAL_RENDER_REPORT_TEXT_H_
