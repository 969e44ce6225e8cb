#ifndef TOKENDROP_CLIENT_SYSTEMS_METRIC_COMMAND_H_
#define TOKENDROP_CLIENT_SYSTEMS_METRIC_COMMAND_H_

#include <string>
#include <vector>

#include "client/systems/line_filter.h"
#include "eval/robustness.h"

namespace tokendrop {

// A program that scores translations. It reads JSON lines of `source`, `output`
// and `reference`, and writes a number for each.
class MetricCommand {
 public:
  static absl::StatusOr<MetricCommand> Create(const std::string& command,
                                              absl::Duration timeout);

  // Fills in SentenceCounts::metric from the texts that `counts` has kept. The
  // source that the program gets is the clean one.
  absl::Status Score(absl::Span<const Example> examples, Counts& counts,
                     const CallContext& call) const;

 private:
  LineFilter filter_;
};

}  // namespace tokendrop

#endif  // TOKENDROP_CLIENT_SYSTEMS_METRIC_COMMAND_H_
