#ifndef TOKENDROP_CLIENT_CLI_EVAL_FLAGS_H_
#define TOKENDROP_CLIENT_CLI_EVAL_FLAGS_H_

#include <cstdint>
#include <string>
#include <vector>

#include "client/cli/metric_flags.h"
#include "client/cli/report_output.h"
#include "client/cli/system_flags.h"
#include "flags/read_flags.h"

namespace tokendrop {

// The flags of `tokendrop eval`. Must not move once it has added them.
struct EvalFlags {
  SystemFlags systems;
  ParallelFiles files;
  ReadOptions read;
  EvalOptions eval;
  std::vector<std::string> noises;  // Empty for the default.
  bool auto_variants = false;
  ListFlags lists;
  MetricFlags metric;
  std::string metric_command;
  int64_t limit = 0;
  std::string shard = "0/1";
  bool dry_run = false;
  int chunk_size = 0;  // These three as in EvalPlan.
  int parallel = 0;
  std::string state_folder;
  std::string translations_folder;
  ReportFlags report;

  void AddTo(CLI::App& app);

  // After parsing: checks them, and reads the word lists.
  absl::StatusOr<EvalOptions> Options() const;
};

}  // namespace tokendrop

#endif  // TOKENDROP_CLIENT_CLI_EVAL_FLAGS_H_
