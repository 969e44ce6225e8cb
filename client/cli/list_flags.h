#ifndef TOKENDROP_CLIENT_CLI_LIST_FLAGS_H_
#define TOKENDROP_CLIENT_CLI_LIST_FLAGS_H_

#include <string>

#include "eval/eval_options.h"
#include "flags/read_flags.h"

namespace tokendrop {

// The word lists that noise draws on.
struct ListFlags {
  std::string misspellings;
  std::string informal;

  void AddTo(CLI::App& app);
  absl::Status ReadInto(EvalOptions& options,
                        const std::string& encoding) const;
};

}  // namespace tokendrop

#endif  // TOKENDROP_CLIENT_CLI_LIST_FLAGS_H_
