#include "text/words/lexicon.h"

#include <cmath>
#include <utility>

#include "base/unicode.h"

namespace tokendrop {
namespace {

// Punctuation that Unicode gives no plain spelling.
constexpr std::pair<std::u32string_view, std::string_view> kPlainMarks[] = {
    {U"‘’‚‛ʼ′‹›´`", "'"}, {U"“”„‟″«»", "\""}, {U"‐‑‒–—―−", "-"}};

}  // namespace

Lexicon::Lexicon(Rarity in_source, Rarity in_target)
    : in_source_(std::move(in_source)), in_target_(std::move(in_target)) {}

bool Lexicon::Reads(std::string_view text) const {
  return std::isfinite(in_source_(text));
}
bool Lexicon::Writes(std::string_view text) const {
  return std::isfinite(in_target_(text));
}

bool Lexicon::Reads(char32_t c) const {
  const auto [entry, is_new] = reads_.try_emplace(c);
  if (is_new) entry->second = IsBlank(c) || Reads(ToUtf8({&c, 1}));
  return entry->second;
}

std::string Lexicon::Fold(char32_t c) const {
  std::string plain = PlainSpelling(c);
  for (const auto& [marks, spelling] : kPlainMarks) {
    if (marks.find(c) != std::u32string_view::npos) plain = spelling;
  }
  // "²" is not "2", nor "™" a word.
  const bool keeps_meaning =
      IsLetterOrDigit(c) || IsPunctuation(c) || plain == "'" || plain == "-";
  return keeps_meaning && Reads(plain) ? plain : "";
}

}  // namespace tokendrop
