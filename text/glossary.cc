#include "text/glossary.h"

#include <ranges>

#include "absl/strings/str_cat.h"
#include "base/unicode.h"
#include "text/tokens.h"

namespace tokendrop {

Glossary::Glossary(absl::Span<const Term> terms) {
  for (const Term& term : terms) {
    const std::string source = Compose(term.source);
    std::string key;
    std::string spelling;
    for (const std::string_view token : SplitTokens(source)) {
      absl::StrAppend(&key, Lowercase(token), " ");
      absl::StrAppend(&spelling, token, " ");
      entries_.try_emplace(key);
    }
    entries_[key].push_back({.spelling = spelling == key ? "" : spelling,
                             .target = Compose(TrimBlank(term.target))});
  }
}

Glossary::Match Glossary::AtStartOf(absl::Span<const std::string_view> tokens,
                                    bool in_any_case) const {
  Match match;
  std::string key;
  std::string spelling;
  for (size_t i = 0; i < tokens.size(); ++i) {
    const std::string token = Compose(tokens[i]);
    absl::StrAppend(&key, Lowercase(token), " ");
    absl::StrAppend(&spelling, token, " ");
    const auto found = entries_.find(key);
    if (found == entries_.end()) break;
    for (const Entry& entry : std::views::reverse(found->second)) {
      const bool exact = entry.spelling == spelling;
      if (exact ||
          (match.tokens <= i && (in_any_case || entry.spelling.empty())))
        match = {i + 1, entry.target};
      if (exact) break;
    }
  }
  return match;
}

namespace {

bool HasSpelling(std::string_view translation, std::string_view term) {
  constexpr int kLongestEnding = 2;
  for (size_t at = translation.find(term); at != std::string_view::npos;
       at = translation.find(term, at + 1)) {
    if (IsInWord(FirstCharacter(term)) &&
        IsInWord(LastCharacter(translation.substr(0, at))))
      continue;
    std::string_view rest = translation.substr(at + term.size());
    int ending = 0;
    while (!rest.empty() && IsInWord(TakeCharacter(rest))) ++ending;
    // A noun with a capital may start a compound, as in "Bonuspunkte".
    if (ending == 0 || (term.size() > 3 && (ending <= kLongestEnding ||
                                            IsUpper(FirstCharacter(term)))))
      return true;
  }
  return false;
}

}  // namespace

bool HasTerm(std::string_view translation, std::string_view term) {
  return HasSpelling(translation, term) ||
         (translation.starts_with(Capitalize(term)) &&
          HasSpelling(translation, Capitalize(term)));
}

}  // namespace tokendrop
