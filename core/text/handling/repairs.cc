#include "core/text/handling/repairs.h"

#include <algorithm>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "core/text/tokens.h"
#include "core/unicode.h"

namespace tokendrop {
namespace {

// Words that are no English words without their apostrophe or capital.
constexpr std::string_view kEnglishWords =
    "I I'm I've ain't aren't can't couldn't didn't doesn't don't hadn't hasn't "
    "haven't he's isn't she's shouldn't "
    "that's there's they'll they're they've wasn't weren't what's won't "
    "wouldn't you'll you're you've";

constexpr double kRareWord = 2;
constexpr double kFavourForNames = 0.3;

// Calls `rewrite(token, the token before it)` for each token's new spelling.
template <typename Rewrite>
std::string RewriteTokens(std::string_view text, Rewrite rewrite) {
  std::string result;
  std::string_view before;
  for (const std::string_view token : SplitTokens(text)) {
    const std::string_view gap = text.substr(0, OffsetOf(token, text));
    absl::StrAppend(&result, gap, rewrite(token, gap.empty() ? before : ""));
    text.remove_prefix(gap.size() + token.size());
    before = token;
  }
  return result.append(text);
}

std::string FoldLetters(std::string_view text, const Lexicon& lexicon) {
  std::string result;
  for (const char32_t c : ToUtf32(text)) {
    const std::string plain = lexicon.Reads(c) ? "" : lexicon.Fold(c);
    if (plain.empty()) AppendUtf8(c, result);
    result += plain;
  }
  return result;
}

// One short word in capitals is more often an abbreviation than a shout.
bool IsInCapitals(std::string_view text) {
  int capitals = 0;
  while (!text.empty()) {
    const char32_t c = TakeCharacter(text);
    if (IsLower(c) && c != U'ß') return false;
    if (IsUpper(c)) ++capitals;
  }
  return capitals >= 4;
}

// Gives each word the case in which the vocabulary knows it best.
std::string ToOrdinaryCase(std::string_view text, const Lexicon& lexicon) {
  return RewriteTokens(
      text, [&](std::string_view word, std::string_view before) {
        std::string lower = Lowercase(word);
        if (lower == word || before == "'" || before == "’") return lower;
        if (before == "." || (word.size() == 1 && word.data()[1] == '.'))
          return std::string(word);
        std::string best = lower;
        double least = lexicon.RarityOf(lower);
        // A word that is rare in any case is likely a name.
        const double favour = least > kRareWord ? kFavourForNames : 0;
        for (const auto& [form, bonus] :
             {std::pair(Capitalize(lower), favour),
              {std::string(word), word.size() <= 4 ? 0 : -1.0}}) {
          if (const double rarity = lexicon.RarityOf(form) - bonus;
              rarity < least) {
            least = rarity;
            best = form;
          }
        }
        return best;
      });
}

std::string MendEnglishWords(std::string_view text) {
  static const auto kByTypedForm = [] {
    absl::flat_hash_map<std::string, std::string_view> words;
    for (const std::string_view word : absl::StrSplit(kEnglishWords, ' ')) {
      std::string typed = Lowercase(word);
      std::erase(typed, '\'');
      words[typed] = word;
    }
    return words;
  }();
  return RewriteTokens(text, [](std::string_view word,
                                std::string_view before) {
    std::string key(word);
    key[0] = absl::ascii_tolower(key[0]);
    const auto found = kByTypedForm.find(key);
    // Not in "i.e.", "(i)" or "Wi-i".
    const char next = word.data()[word.size()];
    if (found == kByTypedForm.end() ||
        (key == "i" && (!before.empty() || next == '.' || next == ')')))
      return std::string(word);
    return key == word ? std::string(found->second) : Capitalize(found->second);
  });
}

// Not for a word such as "iPhone".
void RaiseFirstLetter(std::string& text, std::string_view first) {
  if (!IsLower(FirstCharacter(first)) || Lowercase(first) != first) return;
  text.replace(OffsetOf(first, text), first.size(), Capitalize(first));
}

}  // namespace

Repairs Repair(std::string& sentence, bool is_whole, const Lexicon& lexicon,
               std::string_view language) {
  sentence = FoldLetters(sentence, lexicon);
  Repairs repairs{.in_capitals = IsInCapitals(sentence)};
  if (repairs.in_capitals) sentence = ToOrdinaryCase(sentence, lexicon);
  const bool starts_low = IsLower(FirstCharacter(sentence));
  if (language.empty() || language == "en")
    sentence = MendEnglishWords(sentence);

  // Fewer words are a label or a name, which the model should see as one.
  constexpr int kWordsOfASentence = 3;
  const std::vector<std::string_view> tokens = SplitTokens(sentence);
  const bool is_sentence =
      std::ranges::count_if(tokens, [](std::string_view token) {
        return HasLetter(token) || token == kMasked;
      }) >= kWordsOfASentence;
  if (!is_whole || (!is_sentence && !repairs.in_capitals)) return repairs;
  const char32_t last = LastCharacter(sentence);
  // The stop is that of the Latin, Greek and Cyrillic scripts.
  const bool lacks_stop =
      (IsInWord(last) && last < 0x530) || sentence.ends_with(kMasked);
  const bool is_quoted =
      tokens.size() > 1 && IsPunctuation(FirstCharacter(tokens[0]));
  RaiseFirstLetter(sentence, tokens[is_quoted ? 1 : 0]);
  if (is_sentence && lacks_stop) {
    sentence += '.';
    repairs.stop_added = repairs.in_capitals || !starts_low;
  }
  return repairs;
}

}  // namespace tokendrop
