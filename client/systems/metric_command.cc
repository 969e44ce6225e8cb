#include "client/systems/metric_command.h"

#include <cmath>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/numbers.h"
#include "base/json_fields.h"
#include "base/unicode.h"
#include "client/systems/line_filter.h"

namespace tokendrop {
namespace {

absl::Status Score(const LineFilter& filter, absl::Span<const Example> examples,
                   Counts& counts, const CallContext& call) {
  absl::flat_hash_map<int64_t, const Example*> by_index;
  for (const Example& example : examples) by_index[example.index] = &example;
  std::vector<std::string> lines;
  std::vector<double*> places;
  for (SentenceCounts& sentence : counts.sentences) {
    const Example& example = *by_index.at(sentence.index);
    sentence.metric.assign(sentence.outputs.size(), 0);
    std::vector<bool> asked(sentence.outputs.size());
    for (size_t column = 0; column < sentence.texts.size(); ++column) {
      const uint32_t output = sentence.choices[column];
      if (asked[output]) continue;
      asked[output] = true;
      lines.push_back(
          DumpJson({{"source", example.source},
                    {"output", sentence.texts[column].output},
                    {"reference", example.references.empty()
                                      ? Json()
                                      : Json(example.references[0])}}));
      places.push_back(&sentence.metric[output]);
    }
  }
  TD_ASSIGN_OR_RETURN(const std::vector<std::string> numbers,
                      filter.Map(lines, call));
  for (size_t i = 0; i < numbers.size(); ++i) {
    if (absl::SimpleAtod(numbers[i], places[i]) && std::isfinite(*places[i]))
      continue;
    return absl::AbortedError(
        absl::StrCat("the command ", filter.name(), " wrote '",
                     Printable(numbers[i].substr(0, 40)), "' in line ", i + 1,
                     ", where a number belongs"));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Metric> MetricCommand(const std::string& command,
                                     absl::Duration timeout) {
  if (command.empty()) return Metric();
  TD_ASSIGN_OR_RETURN(
      const LineFilter filter,
      About("--metric-command", LineFilter::Create(command, timeout)));
  return Metric{command, std::bind_front(Score, filter)};
}

}  // namespace tokendrop
