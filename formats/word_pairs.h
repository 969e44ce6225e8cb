#ifndef TOKENDROP_FORMATS_WORD_PAIRS_H_
#define TOKENDROP_FORMATS_WORD_PAIRS_H_

#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "api/options.h"
#include "text/noise/word_list.h"

namespace tokendrop {

// Reads a file whose lines are a text, a tab and another. Blank lines are
// skipped, and either text may be quoted as in CSV. `sides` names the two for
// errors, as in "a term and its translation".
absl::StatusOr<std::vector<std::pair<std::string, std::string>>> ReadWordPairs(
    const std::string& path, const std::string& encoding,
    const std::string& sides, size_t most);

absl::StatusOr<std::vector<Term>> ReadGlossary(
    const std::string& path, const std::string& encoding = "");

// An empty `path` gives none.
absl::StatusOr<std::vector<Spelling>> ReadSpellings(
    const std::string& path, const std::string& encoding);

}  // namespace tokendrop

#endif  // TOKENDROP_FORMATS_WORD_PAIRS_H_
