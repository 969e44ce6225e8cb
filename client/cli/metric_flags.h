#ifndef TOKENDROP_CLIENT_CLI_METRIC_FLAGS_H_
#define TOKENDROP_CLIENT_CLI_METRIC_FLAGS_H_

#include <optional>

#include "eval/metrics/bleu.h"
#include "flags/command_line.h"

namespace tokendrop {

// The flags that `eval` and `score` share.
struct MetricFlags {
  std::optional<MetricTokenizer> tokenizer;
  bool lowercase = false;
  bool multi_bleu = false;

  void AddTo(CLI::App& app) {
    CLI::Option* tokenize = AddEnumFlag(
        app, "--tokenize", tokenizer, kMetricTokenizerNames,
        "BLEU's tokenizer; by default, as the target's script needs");
    app.add_flag("--lowercase", lowercase, "Ignore case");
    app.add_flag("--multi-bleu", multi_bleu,
                 "BLEU as multi-bleu.perl: no tokenizer, no smoothing")
        ->excludes(tokenize);
  }

  BleuOptions Options(MetricTokenizer usual) const {
    return {.tokenizer = tokenizer.value_or(usual),
            .lowercase = lowercase,
            .multi_bleu = multi_bleu};
  }
};

inline void AddMetricCommandFlag(CLI::App& app, std::string& command) {
  RefuseEmpty(app.add_option("--metric-command", command,
                             "Also score with this program, which reads JSON "
                             "lines and writes numbers"))
      ->type_name("'PROGRAM ARGS'");
}

}  // namespace tokendrop

#endif  // TOKENDROP_CLIENT_CLI_METRIC_FLAGS_H_
