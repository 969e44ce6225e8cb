#ifndef TOKENDROP_EVAL_RENDER_REPORT_PLOT_H_
#define TOKENDROP_EVAL_RENDER_REPORT_PLOT_H_

#include <string>
#include <string_view>

#include "eval/report.h"

namespace tokendrop {

// `text` as the content of an HTML or SVG element or attribute.
std::string EscapeMarkup(std::string_view text);

// An SVG image of the headline score against the rate of `noise`: a line for
// each system, in a band that is its 95% interval. Given noise gets bars.
std::string PlotSvg(const Report& report, NoiseKind noise);

}  // namespace tokendrop

#endif  // TOKENDROP_EVAL_RENDER_REPORT_PLOT_H_
