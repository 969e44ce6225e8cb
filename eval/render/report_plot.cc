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

std::string Grid(const Axis& y) {
  std::string svg;
  for (int i = 0; i <= y.steps; ++i) {
    const double at = y.Pixel(y.Tick(i));
    absl::StrAppendFormat(&svg,
                          "<path d='M%d %.1fH%d' stroke='#ddd'/><text x='%d' "
                          "y='%.1f' text-anchor='end'>%g</text>\n",
                          kLeft, at, kRight, kLeft - 8, at + 4, y.Tick(i));
  }
  return svg;
}

std::string Centred(double x, double y, std::string_view text) {
  return absl::StrFormat(
      "<text x='%.1f' y='%.1f' text-anchor='middle'>%s</text>\n", x, y, text);
}

const char* ColourOf(size_t system) {
  return kColours[system % kColours.size()];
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

// One scale for every noise, so that the plots can be compared.
Interval RangeOfScores(const Report& report) {
  Interval range{.low = 100, .high = 0};
  for (const NoiseKind kind : report.setup.options.noises) {
    for (const SystemReport& system : report.systems) {
      for (const Point& point : SeriesOf(system, kind)) {
        range.low = std::min({range.low, point.score, point.band.low});
        range.high = std::max({range.high, point.score, point.band.high});
      }
    }
  }
  return range;
}

std::string Curves(const Report& report, NoiseKind noise) {
  const EvalOptions& options = report.setup.options;
  const auto rates = std::ranges::minmax(options.RatesOf(noise));
  const Interval range = RangeOfScores(report);
  const Axis x = Axis::Covering(rates.min, rates.max, 0.01, kLeft, kRight);
  const Axis y = Axis::Covering(range.low, range.high, 1, kBottom, kTop);
  std::string svg = Grid(y);
  for (int i = 0; i <= x.steps; ++i)
    svg += Centred(x.Pixel(x.Tick(i)), kBottom + 18, absl::StrCat(x.Tick(i)));
  svg += Centred(
      (kLeft + kRight) / 2.0, kBottom + 36,
      absl::StrCat(
          "share of ",
          noise.HitsLines() ? "line" : kNoiseUnitNames.Name(options.unit),
          "s hit"));
  for (size_t i = 0; i < report.systems.size(); ++i)
    svg += Curve(SeriesOf(report.systems[i], noise), x, y, ColourOf(i));
  return svg;
}

// Nothing lies between tidy and typed text, so no line joins them.
std::string Bars(const Report& report) {
  constexpr double kGroup = (kRight - kLeft) / 2.0;
  constexpr double kRoomForFigures = 1.06;
  const Axis y = Axis::Covering(
      0, std::min(100.0, kRoomForFigures * RangeOfScores(report).high), 1,
      kBottom, kTop + 10);
  const auto count = static_cast<double>(report.systems.size());
  const double width = std::min(56.0, 0.8 * kGroup / count);
  std::string svg =
      absl::StrCat(Grid(y), Centred(kLeft + kGroup / 2, kBottom + 18, "tidy"),
                   Centred(kRight - kGroup / 2, kBottom + 18, "typed"));
  for (size_t i = 0; i < report.systems.size(); ++i) {
    for (const Point& point : SeriesOf(report.systems[i], kGivenNoise)) {
      const double middle = kLeft + (point.rate + 0.5) * kGroup +
                            (static_cast<double>(i) - (count - 1) / 2) * width;
      const double top = y.Pixel(point.score);
      absl::StrAppendFormat(
          &svg,
          "<rect class='bar' x='%.1f' y='%.1f' width='%.1f' height='%.1f' "
          "fill='%s'/>"
          "<path d='M%.1f %.1fV%.1f' stroke='#222' stroke-width='1.5'/>%s",
          middle - 0.45 * width, top, 0.9 * width, kBottom - top, ColourOf(i),
          middle, y.Pixel(point.band.low), y.Pixel(point.band.high),
          Centred(middle, std::min(top, y.Pixel(point.band.high)) - 5,
                  absl::StrFormat("%.1f", point.score)));
    }
  }
  return svg;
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
  const std::string title = HeadlineTitle(report, noise);
  const size_t height = kLegendTop + kLegendRow * report.systems.size() - 6;
  std::string svg = absl::StrFormat(
      "<svg xmlns='http://www.w3.org/2000/svg' role='img' aria-label='%s' "
      "viewBox='0 0 %d %d' width='%d' font-family='sans-serif' font-size='12' "
      "fill='#222'>\n<rect width='100%%' height='100%%' fill='#fff'/>\n"
      "<text x='%d' y='20' font-size='14' font-weight='bold'>%s</text>\n%s",
      title, kWidth, height, kWidth, kLeft, title,
      noise == kGivenNoise ? Bars(report) : Curves(report, noise));
  for (size_t i = 0; i < report.systems.size(); ++i) {
    const size_t row = kLegendTop + kLegendRow * i;
    const bool is_baseline = report.systems.size() > 1 && i == report.baseline;
    absl::StrAppendFormat(&svg,
                          "<path d='M%d %dh20' stroke='%s' stroke-width='6'/>"
                          "<text x='%d' y='%d'>%s%s</text>\n",
                          kLeft, row - 4, ColourOf(i), kLeft + 28, row,
                          EscapeMarkup(report.systems[i].name),
                          is_baseline ? " (the baseline)" : "");
  }
  return svg + "</svg>\n";
}

}  // namespace tokendrop
