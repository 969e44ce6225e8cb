#include "eval/render/report_plot.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "base/unicode.h"
#include "eval/render/report_tables.h"

namespace tokendrop {
namespace {

// Okabe and Ito's colours, which colour-blind readers can tell apart.
constexpr std::array<const char*, 6> kColours = {
    "#d55e00", "#0072b2", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"};

constexpr int kWidth = 480;
constexpr int kLeft = 56;
constexpr int kRight = 456;
constexpr int kTop = 36;
constexpr int kBottom = 276;
constexpr int kLegendTop = 334;
constexpr int kLegendRow = 20;

struct Point {
  double rate;
  double score;
  Interval band;
};
using Series = std::vector<Point>;

Series SeriesOf(const SystemReport& system, NoiseKind noise) {
  Series series;
  for (const CellScores& scores : system.results) {
    if (scores.cell.noise != noise) continue;
    const double score = Headline(scores);
    series.push_back({scores.cell.rate, score,
                      scores.bleu_interval.value_or(Interval{score, score})});
  }
  std::ranges::sort(series, {}, &Point::rate);
  return series;
}

// A range that ends on round numbers, with its pixels.
struct Axis {
  double low;
  double step;
  int steps;
  double from;
  double to;

  static Axis Covering(double low, double high, double least_span, int from,
                       int to) {
    const double rough = std::max(high - low, least_span) / 6;
    double step = std::pow(10, std::floor(std::log10(rough)));
    for (const double factor : {2.0, 2.5, 2.0}) {
      if (step < rough) step *= factor;
    }
    low = step * std::floor(low / step + 1e-9);
    const int steps = static_cast<int>(std::ceil((high - low) / step - 1e-9));
    return {low, step, std::max(steps, 1), 1.0 * from, 1.0 * to};
  }

  double Tick(int i) const { return low + i * step; }
  double Pixel(double value) const {
    return from + (value - low) / (step * steps) * (to - from);
  }
};

std::string Grid(const Axis& x, const Axis& y) {
  std::string svg;
  for (int i = 0; i <= y.steps; ++i) {
    const double at = y.Pixel(y.Tick(i));
    absl::StrAppendFormat(&svg,
                          "<path d='M%d %.1fH%d' stroke='#ddd'/><text x='%d' "
                          "y='%.1f' text-anchor='end'>%g</text>\n",
                          kLeft, at, kRight, kLeft - 8, at + 4, y.Tick(i));
  }
  for (int i = 0; i <= x.steps; ++i) {
    absl::StrAppendFormat(
        &svg, "<text x='%.1f' y='%d' text-anchor='middle'>%g</text>\n",
        x.Pixel(x.Tick(i)), kBottom + 18, x.Tick(i));
  }
  return svg;
}

std::string Curve(const Series& series, const Axis& x, const Axis& y,
                  const char* colour) {
  std::string line;
  std::string band;
  std::string dots;
  for (const Point& point : series) {
    const double at = x.Pixel(point.rate);
    absl::StrAppendFormat(&line, "%.1f,%.1f ", at, y.Pixel(point.score));
    band =
        absl::StrFormat("%.1f,%.1f %s%.1f,%.1f ", at, y.Pixel(point.band.low),
                        band, at, y.Pixel(point.band.high));
    absl::StrAppendFormat(&dots,
                          "<circle cx='%.1f' cy='%.1f' r='3.5' fill='%s'>"
                          "<title>%.2f at %g</title></circle>",
                          at, y.Pixel(point.score), colour, point.score,
                          point.rate);
  }
  return absl::StrFormat(
      "<polygon points='%s' fill='%s' stroke='%s' opacity='0.16'/>\n"
      "<polyline points='%s' fill='none' stroke='%s' stroke-width='2'/>\n%s\n",
      band, colour, colour, line, colour, dots);
}

}  // namespace

std::string EscapeMarkup(std::string_view text) {
  return absl::StrReplaceAll(Printable(text), {{"&", "&amp;"},
                                               {"<", "&lt;"},
                                               {">", "&gt;"},
                                               {"\"", "&quot;"},
                                               {"'", "&#39;"}});
}

std::string PlotSvg(const Report& report, NoiseKind noise) {
  // One scale for every noise, so that the plots can be compared.
  Interval range{.low = 100, .high = 0};
  for (const NoiseKind kind : report.setup.options.noises) {
    for (const SystemReport& system : report.systems) {
      for (const Point& point : SeriesOf(system, kind)) {
        range.low = std::min({range.low, point.score, point.band.low});
        range.high = std::max({range.high, point.score, point.band.high});
      }
    }
  }
  const auto rates = std::ranges::minmax(report.setup.options.RatesOf(noise));
  const Axis x = Axis::Covering(rates.min, rates.max, 0.01, kLeft, kRight);
  const Axis y = Axis::Covering(range.low, range.high, 1, kBottom, kTop);

  const std::string title =
      absl::StrCat(HeadlineName(report), " under ", noise.name, " noise");
  const size_t height = kLegendTop + kLegendRow * report.systems.size() - 6;
  std::string svg = absl::StrFormat(
      "<svg xmlns='http://www.w3.org/2000/svg' role='img' aria-label='%s' "
      "viewBox='0 0 %d %d' width='%d' font-family='sans-serif' font-size='12' "
      "fill='#222'>\n<rect width='100%%' height='100%%' fill='#fff'/>\n"
      "<text x='%d' y='20' font-size='14' font-weight='bold'>%s</text>\n"
      "<text x='%d' y='%d' text-anchor='middle'>share of %ss hit</text>\n%s",
      title, kWidth, height, kWidth, kLeft, title, (kLeft + kRight) / 2,
      kBottom + 36,
      noise.HitsLines() ? "line"
                        : kNoiseUnitNames.Name(report.setup.options.unit),
      Grid(x, y));
  for (size_t i = 0; i < report.systems.size(); ++i) {
    const SystemReport& system = report.systems[i];
    const char* colour = kColours[i % kColours.size()];
    const size_t row = kLegendTop + kLegendRow * i;
    absl::StrAppendFormat(&svg,
                          "%s<path d='M%d %dh20' stroke='%s' stroke-width='3'/>"
                          "<text x='%d' y='%d'>%s</text>\n",
                          Curve(SeriesOf(system, noise), x, y, colour), kLeft,
                          row - 4, colour, kLeft + 28, row,
                          EscapeMarkup(system.name));
  }
  return svg + "</svg>\n";
}

}  // namespace tokendrop
