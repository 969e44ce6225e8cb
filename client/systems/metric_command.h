#ifndef TOKENDROP_CLIENT_SYSTEMS_METRIC_COMMAND_H_
#define TOKENDROP_CLIENT_SYSTEMS_METRIC_COMMAND_H_

#include <string>

#include "eval/run/evaluate.h"

namespace tokendrop {

// A program that scores translations. It reads JSON lines of `source`, `output`
// and `reference`, and writes a number for each. The source is the clean one.
// An empty `command` gives no metric.
absl::StatusOr<Metric> MetricCommand(const std::string& command,
                                     absl::Duration timeout);

}  // namespace tokendrop

#endif  // TOKENDROP_CLIENT_SYSTEMS_METRIC_COMMAND_H_
