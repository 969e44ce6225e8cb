#ifndef TOKENDROP_CLIENT_CLI_EVAL_FLAGS_H_
#define TOKENDROP_CLIENT_CLI_EVAL_FLAGS_H_

#include <cstdint>
#include <string>
#include <vector>

#include "client/cli/metric_flags.h"
#include "client/cli/report_output.h"
#include "client/cli/system_flags.h"
#include "eval/run/evaluate.h"
#include "flags/read_flags.h"

namespace tokendrop {

// The flags of `tokendrop eval`. Must not move once it has added them.
struct EvalFlags {
  SystemFlags systems;
  ParallelFiles files;
  ReadOptions read;
  EvalPlan plan{.auto_tokenizer = false};  // What flags set directly.
  std::vector<std::string> noises;         // Empty for the default.
  ListFlags lists;
  MetricFlags metric;
  std::string metric_command;
  int64_t limit = 0;
  std::string shard = "0/1";
  bool dry_run = false;
  std::string translations_folder;
  ReportFlags report;

  void AddTo(CLI::App& app);

  // After parsing: checks them, and reads the word lists. The result has no
  // systems and no examples yet.
  absl::StatusOr<EvalPlan> Plan() const;
};

}  // namespace tokendrop

#endif  // TOKENDROP_CLIENT_CLI_EVAL_FLAGS_H_
