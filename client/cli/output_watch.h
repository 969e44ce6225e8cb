#ifndef TOKENDROP_CLIENT_CLI_OUTPUT_WATCH_H_
#define TOKENDROP_CLIENT_CLI_OUTPUT_WATCH_H_

#include <memory>

#include "client/systems/system.h"
#include "eval/metrics/bleu.h"

namespace tokendrop {

// Looks at a system's first outputs for signs that they are still tokenized.
// Counts hold no texts, so it asks for those of the first chunks.
class OutputWatch {
 public:
  // Wraps `system.count`.
  explicit OutputWatch(System& system);

  // Warns, if there is cause. Call it when the run has ended.
  void Report(const std::string& name, const BleuOptions& options) const;

 private:
  struct Sample;
  std::shared_ptr<Sample> sample_;
};

}  // namespace tokendrop

#endif  // TOKENDROP_CLIENT_CLI_OUTPUT_WATCH_H_
