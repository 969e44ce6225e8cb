#ifndef TOKENDROP_FORMATS_WORD_PAIRS_H_
#define TOKENDROP_FORMATS_WORD_PAIRS_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "api/options.h"
#include "text/noise/word_list.h"

// Readers of files whose lines are a text, a tab and another. Blank lines are
// skipped, and either text may be quoted as in CSV.
namespace tokendrop {

absl::StatusOr<std::vector<Term>> ReadGlossary(const std::string& path);

// An empty `path` gives none.
absl::StatusOr<std::vector<Spelling>> ReadSpellings(
    const std::string& path, const std::string& encoding);

}  // namespace tokendrop

#endif  // TOKENDROP_FORMATS_WORD_PAIRS_H_
