#include "eval/render/report_html.h"

#include <algorithm>
#include <vector>

#include "absl/strings/str_format.h"
#include "eval/render/opening.h"
#include "eval/render/report_plot.h"
#include "eval/render/report_tables.h"

namespace tokendrop {
namespace {

constexpr std::string_view kHead = R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; style-src 'unsafe-inline'">
<title>Robustness</title>
<style>
body { font: 15px/1.5 sans-serif; color: #222; background: #fff;
       max-width: 1000px; margin: 2em auto; padding: 0 1em; }
svg { max-width: 100%; }
h2 { font-size: 1.15em; margin: 1.6em 0 .4em; }
.scroll { overflow-x: auto; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: .2em .7em; border-bottom: 1px solid #ddd; text-align: left;
         white-space: nowrap; }
.number { text-align: right; }
.prose td { white-space: normal; vertical-align: top; overflow-wrap: anywhere;
            min-width: 6em; }
.verdict { background: #f3f6f9; border-left: 6px solid #0072b2;
           padding: .2em 1em; overflow-wrap: anywhere; }
.verdict h2 { font-size: 1.5em; margin: .5em 0; }
.pass { background: #e9f6f0; border-color: #009e73; }
.cannot_tell { background: #fdf5e1; border-color: #e69f00; }
.fail { background: #fdece4; border-color: #d55e00; }
figure { margin: 1em 0; padding-left: 1em; border-left: 3px solid #ddd; }
figcaption, dt, footer { color: #595959; }
dl { display: grid; grid-template-columns: 7.5em 1fr; margin: .2em 0; }
dt, dd, footer { margin: 0; overflow-wrap: anywhere; }
del { background: #fde0d0; text-decoration: none; }
ins { background: #d3e9f8; }
</style>
<h1>Robustness</h1>
)";

using Words = std::vector<std::string_view>;

// Which of `words` are in a longest subsequence that `other` has too.
std::vector<bool> SharedWords(const Words& words, const Words& other) {
  std::vector<bool> shared(words.size(), words == other);
  if (words.size() * other.size() > 4'000'000) return shared;
  std::vector longest(words.size() + 1, std::vector<int>(other.size() + 1));
  for (size_t i = words.size(); i-- > 0;) {
    for (size_t j = other.size(); j-- > 0;) {
      longest[i][j] = words[i] == other[j]
                          ? longest[i + 1][j + 1] + 1
                          : std::max(longest[i + 1][j], longest[i][j + 1]);
    }
  }
  for (size_t i = 0, j = 0; i < words.size() && j < other.size();) {
    if (words[i] == other[j]) {
      shared[i++] = true;
      ++j;
    } else if (longest[i + 1][j] >= longest[i][j + 1]) {
      ++i;
    } else {
      ++j;
    }
  }
  return shared;
}

// A row that shows `text`, with the words that `other` lacks inside `tag`.
std::string MarkedRow(std::string_view label, std::string_view text,
                      std::string_view other, std::string_view tag) {
  const Words words = SplitWords(text);
  const std::vector<bool> shared = SharedWords(words, SplitWords(other));
  std::string html =
      absl::StrCat("<dt>", EscapeMarkup(label), "</dt><dd dir=\"auto\">");
  for (size_t i = 0; i < words.size(); ++i) {
    const auto gap = static_cast<size_t>(words[i].data() - text.data());
    const std::string word = EscapeMarkup(words[i]);
    absl::StrAppend(
        &html, EscapeMarkup(text.substr(0, gap)),
        shared[i] ? word : absl::StrCat("<", tag, ">", word, "</", tag, ">"));
    text.remove_prefix(gap + words[i].size());
  }
  return html + "</dd>\n";
}

std::string FragileHtml(const FragileSentence& sentence,
                        const EvalOptions& options) {
  const Exchange& clean = sentence.clean;
  const Exchange& noisy = sentence.noisy;
  return absl::StrCat(
      "<figure><figcaption>", Caption(sentence, options), "</figcaption><dl>\n",
      MarkedRow("clean input", clean.input, noisy.input, "del"),
      MarkedRow("noisy input", noisy.input, clean.input, "ins"),
      MarkedRow("clean output", clean.output, noisy.output, "del"),
      MarkedRow("noisy output", noisy.output, clean.output, "ins"),
      "</dl></figure>\n");
}

// The words in which the two systems' outputs differ are marked.
std::string RegressedHtml(const SystemReport& system, const Report& report) {
  if (system.regressed.empty()) return "";
  std::string html = absl::StrCat(
      "<h2>", EscapeMarkup(RegressedTitle(system, report)), "</h2>\n");
  for (const RegressedSentence& sentence : system.regressed) {
    absl::StrAppend(&html, "<figure><figcaption>",
                    Caption(sentence, report.setup.options),
                    "</figcaption><dl>\n");
    const auto texts = RegressedTexts(sentence, system, report);
    const bool has_both =
        sentence.baseline_output && !sentence.noisy.input.empty();
    for (size_t i = 0; i < texts.size(); ++i) {
      const auto& [label, text] = texts[i];
      if (has_both && i + 2 == texts.size())
        html += MarkedRow(label, text, sentence.noisy.output, "del");
      else if (has_both && i + 1 == texts.size())
        html += MarkedRow(label, text, *sentence.baseline_output, "ins");
      else
        html += MarkedRow(label, text, text, "");
    }
    html += "</dl></figure>\n";
  }
  return html;
}

std::string TableHtml(const Table& table, std::string_view style = "scroll") {
  std::string html =
      absl::StrCat("<h2>", EscapeMarkup(table.title), "</h2>\n<div class=\"",
                   style, "\"><table>\n");
  for (const std::vector<std::string>& row : table.rows) {
    const char* tag = &row == table.rows.data() ? "th" : "td";
    html += "<tr>";
    for (size_t i = 0; i < row.size(); ++i) {
      absl::StrAppendFormat(&html, "<%s%s>%s</%s>", tag,
                            i < table.text_columns ? "" : " class=\"number\"",
                            EscapeMarkup(row[i]), tag);
    }
    html += "</tr>\n";
  }
  return html + "</table></div>\n";
}

std::string CostsHtml(const Report& report) {
  std::string html;
  for (const SystemReport& system : report.systems) {
    absl::StrAppend(&html, "<p><strong>", EscapeMarkup(system.name),
                    ".</strong> ", CostOfNoise(system, report), "</p>\n");
  }
  return html;
}

// A verdict has its box to itself. Without one, the box sums up each system.
std::string OpeningHtml(const Report& report) {
  const Opening opening = OpeningOf(report);
  std::string html = absl::StrCat(
      "<section class=\"verdict ",
      report.verdict ? kGateResultNames.Name(report.verdict->result) : "",
      "\">\n");
  if (!opening.headline.empty())
    absl::StrAppend(&html, "<h2>", opening.headline, "</h2>\n");
  for (const std::string& paragraph : opening.paragraphs)
    absl::StrAppend(&html, "<p>", EscapeMarkup(paragraph), "</p>\n");
  if (!report.verdict) html += CostsHtml(report);
  for (const std::string& warning : report.warnings) {
    const auto says = [&warning](const std::string& paragraph) {
      return paragraph.starts_with(warning);
    };
    if (std::ranges::none_of(opening.paragraphs, says))
      absl::StrAppend(&html, "<p>Warning: ", EscapeMarkup(warning), "</p>\n");
  }
  html += "</section>\n";
  if (opening.table.rows.size() == 1) return html;
  return absl::StrCat(
      html, TableHtml(opening.table),
      "<p>The true difference most likely lies in the interval. A gate on it "
      "passes only if the whole interval meets the limit.</p>\n");
}

}  // namespace

std::string ToHtml(const Report& report) {
  const EvalOptions& options = report.setup.options;
  std::string html = absl::StrCat(
      kHead, OpeningHtml(report), "<h2>What noise costs</h2>\n",
      report.verdict ? CostsHtml(report) : "", "<p>", Scope(report), ".",
      report.setup.references > 0 ? " Bands and whiskers are 95% intervals."
                                  : "",
      "</p>\n");
  for (const NoiseKind noise : options.noises) html += PlotSvg(report, noise);
  html += TableHtml(Legend(report), "prose");
  for (const Table& table : AllTables(report)) html += TableHtml(table);
  for (const SystemReport& system : report.systems)
    html += RegressedHtml(system, report);
  std::string footer;
  for (const SystemReport& system : report.systems) {
    const std::string name = EscapeMarkup(system.name);
    absl::StrAppend(&footer, name, ": ",
                    EscapeMarkup(Provenance(system, report, std::string::npos)),
                    "<br>\n");
    if (!system.examples.empty())
      html += TableHtml(ErrorExamples(system, options), "prose");
    if (system.counts.fragile.empty()) continue;
    absl::StrAppend(&html, "<h2>Most fragile sentences of ", name, "</h2>\n");
    for (const FragileSentence& sentence : system.counts.fragile) {
      html += FragileHtml(sentence, options);
    }
  }
  return absl::StrCat(html, "<hr><footer>", footer,
                      EscapeMarkup(report.setup.Signature()),
                      "</footer>\n</html>\n");
}

}  // namespace tokendrop
