#ifndef TOKENDROP_TEXT_GLOSSARY_H_
#define TOKENDROP_TEXT_GLOSSARY_H_

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/types/span.h"
#include "api/options.h"

namespace tokendrop {

// Finds the terms of a glossary in a text, as whole words.
class Glossary {
 public:
  struct Match {
    size_t tokens = 0;  // 0 if no term starts there.
    std::string_view target;
  };

  // Of two terms with one source, the later counts.
  explicit Glossary(absl::Span<const Term> terms);

  // The longest term that `tokens`, from SplitTokens, start with.
  Match AtStartOf(absl::Span<const std::string_view> tokens,
                  bool in_any_case) const;

 private:
  struct Entry {
    std::string spelling;  // Empty if it matches in any case.
    std::string target;
  };

  // By tokens in lower case. The start of a longer term has an empty list.
  absl::flat_hash_map<std::string, std::vector<Entry>> entries_;
};

// Whether `translation` has `term` as a word, with a short ending, or at the
// start of a compound.
bool HasTerm(std::string_view translation, std::string_view term);

}  // namespace tokendrop

#endif  // TOKENDROP_TEXT_GLOSSARY_H_
