#ifndef TOKENDROP_CLIENT_CLI_TRANSLATIONS_FILES_H_
#define TOKENDROP_CLIENT_CLI_TRANSLATIONS_FILES_H_

#include <string>

#include "eval/run/evaluate.h"

namespace tokendrop {

// Makes `plan` write every noisy input and output into `folder`, in a file for
// each system that it runs, and claims those files.
absl::Status SaveTranslations(const std::string& folder, EvalPlan& plan);

}  // namespace tokendrop

#endif  // TOKENDROP_CLIENT_CLI_TRANSLATIONS_FILES_H_
