#include "text/handling/repairs.h"

#include <algorithm>
#include <optional>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/segmentation.h"
#include "base/unicode.h"
#include "text/tokens.h"
#include "text/words/clauses.h"
#include "text/words/english_words.h"

namespace tokendrop {
namespace {

using Glossaries = decltype(TextRules::glossaries);

constexpr double kRareWord = 2;
constexpr double kFavourForNames = 0.3;

// Calls `rewrite(token, the token that touches its start)` for the new spelling
// of each token that is in no term of `glossaries`.
template <typename Rewrite>
std::string RewriteTokens(std::string_view text, const Glossaries& glossaries,
                          Rewrite rewrite) {
  const std::vector<std::string_view> tokens = SplitTokens(text);
  std::string result;
  size_t end_of_terms = 0;
  for (size_t i = 0; i < tokens.size(); ++i) {
    for (const auto& glossary : glossaries) {
      const Glossary::Match term =
          glossary->AtStartOf(absl::MakeSpan(tokens).subspan(i), false);
      end_of_terms = std::max(end_of_terms, i + term.tokens);
    }
    const std::string_view gap = text.substr(0, OffsetOf(tokens[i], text));
    result += gap;
    result +=
        i < end_of_terms
            ? std::string(tokens[i])
            : rewrite(tokens[i], i > 0 && gap.empty() ? tokens[i - 1] : "");
    text.remove_prefix(gap.size() + tokens[i].size());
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
std::string ToOrdinaryCase(std::string_view text, const Lexicon& lexicon,
                           const Glossaries& spared) {
  return RewriteTokens(
      text, spared, [&](std::string_view word, std::string_view before) {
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

// Not "I", nor a code such as "MAX_SIZE" or "B52".
bool IsShouted(std::string_view word) {
  return word.size() > 1 && Lowercase(word) != word &&
         Uppercase(word) == word &&
         word.find_first_of("_0123456789") == std::string_view::npos;
}

// Not the groups of a code, such as "ABCD EFGH JKLM".
bool AreWords(std::string_view shout, const Lexicon& lexicon) {
  int balance = 0;
  const std::string lower = Lowercase(shout);
  for (const std::string_view word : SplitTokens(lower)) {
    if (word.size() > 1 && HasLetter(word))
      balance += lexicon.IsCommon(word) ? 2 : -1;
  }
  return balance >= 0;
}

// As in "oH sUrE, tHaT wIlL hElP", but not in "iOS, macOS" or "mAh, kWh".
bool IsInAlternatingCase(std::string_view text, const Lexicon& lexicon) {
  constexpr int kLeastPairs = 8;
  int pairs = 0;  // Of letters that touch.
  int changes = 0;
  int rises = 0;
  char32_t last = ' ';
  for (std::string_view rest = text; !rest.empty();) {
    const char32_t c = TakeCharacter(rest);
    if (IsLetter(last) && IsLetter(c)) {
      ++pairs;
      changes += IsUpper(last) != IsUpper(c) ? 1 : 0;
      rises += IsLower(last) && IsUpper(c) ? 1 : 0;
    }
    last = c;
  }
  return pairs >= kLeastPairs && rises >= 3 && 3 * changes >= 2 * pairs &&
         AreWords(text, lexicon);
}

// For words in capitals inside an ordinary sentence. Fewer than three, or three
// with commas between them, are more often abbreviations or keywords.
std::string LowerShouts(std::string_view text, const TextRules& rules) {
  constexpr int kWordsOfAShout = 3;
  const std::vector<std::string_view> words = absl::StrSplit(text, ' ');
  std::string result;
  for (size_t i = 0; i < words.size();) {
    const size_t first = i;
    int shouted = 0;
    while (i < words.size()) {
      if (IsShouted(words[i])) {
        ++shouted;
      } else if (!IsListed(words[i], "I A")) {
        break;
      }
      if (words[i++].ends_with(',') && shouted < kWordsOfAShout) break;
    }
    i = std::max(i, first + 1);
    const std::string run(words[first].begin(), words[i - 1].end());
    absl::StrAppend(&result, first > 0 ? " " : "",
                    shouted < kWordsOfAShout || !AreWords(run, rules.lexicon)
                        ? run
                        : ToOrdinaryCase(run, rules.lexicon, rules.glossaries));
  }
  return result;
}

// Whether a word with this text around it is part of a name, a path or a flag.
bool IsInName(std::string_view before, std::string_view after) {
  if (IsAmong(LastCharacter(before), U"_/\\")) return true;
  if (absl::ConsumeSuffix(&before, kHidden) && IsInWord(LastCharacter(before)))
    return true;
  if (after.empty()) return false;
  const char32_t next = TakeCharacter(after);
  return next == '_' || next == '\\' ||
         (IsAmong(next, U"./=@(\ufff9") && IsInWord(FirstCharacter(after)));
}

// Not in "msg_id", "u.txt", "U-turn" or "thru's".
bool StandsAlone(std::string_view before, std::string_view after) {
  if (!before.empty() && !IsListed(before, "( \" “")) return false;
  while (IsAmong(FirstCharacter(after), U".,!?;:)\"”…\ufff9"))
    TakeCharacter(after);
  return after.empty() || IsBlank(FirstCharacter(after));
}

// Whether `word`, which careless writers use for another, is meant as it is:
// "the cant of the roof", "Jony Ive", "Tho lives here".
bool IsMeantAsTyped(std::string_view word, std::string_view before,
                    std::string_view after) {
  const std::string_view last = WordAtEnd(absl::StripSuffix(before, " "));
  if (IsListed(word, "cant wont")) {
    return IsListed(Lowercase(last), "a the his its my our their your was");
  }
  if (IsListed(word, "Cant Im Ive Wont")) {
    return IsUpper(FirstCharacter(last)) && last.size() > 1 &&
           (last.data() != before.data() ||
            ShortFormOf(Lowercase(last)) == ShortForm::kTitle);
  }
  const std::string next = Lowercase(WordAtStart(TrimBlank(after)));
  return IsListed(word, "Coz Cuz Tho") && !next.empty() &&
         !IsListed(next,
                   "a he i idk if im it its my not of she some that the there "
                   "they this u we you");
}

std::string MendEnglishWords(std::string_view text, const Glossaries& spared,
                             bool is_careless) {
  return RewriteTokens(
      text, spared, [&](std::string_view word, std::string_view before) {
        std::string typed(word);
        typed[0] = absl::ascii_tolower(typed[0]);
        const std::optional<EnglishWord> found = FindEnglishWord(typed);
        if (!found) return std::string(word);
        const size_t at = OffsetOf(word, text);
        const std::string_view after = text.substr(at + word.size());
        if (IsInName(text.substr(0, at), after) ||
            IsMeantAsTyped(word, text.substr(0, at), after))
          return std::string(word);
        if (before == kHidden) before = "";
        bool is_meant = false;
        switch (found->kind) {
          case EnglishWord::kUnmarked:  // Not in "i.e.", "(i)" or "Wi-i".
            is_meant =
                typed != "i" || (before.empty() && !after.starts_with('.') &&
                                 !after.starts_with(')'));
            break;
          case EnglishWord::kChat:  // Further on, a capital marks a name.
            is_meant = (typed == word || at == 0) && StandsAlone(before, after);
            break;
          case EnglishWord::kDoubtful:
            is_meant =
                is_careless && typed == word && StandsAlone(before, after);
            break;
        }
        if (!is_meant) return std::string(word);
        return typed == word ? std::string(found->standard)
                             : Capitalize(found->standard);
      });
}

// Not for a word such as "iPhone", "mp3", "max_size" or "-r". `tokens` are
// those of `text` that the model will see.
void RaiseFirstLetter(std::string& text,
                      absl::Span<const std::string_view> tokens) {
  const bool is_quoted = tokens.size() > 1 &&
                         IsPunctuation(FirstCharacter(tokens[0])) &&
                         !IsListed(tokens[0], "- . % @ # {");
  const std::string_view first = tokens[is_quoted ? 1 : 0];
  const size_t at = OffsetOf(first, text);
  const std::string_view all = text;
  if (IsLower(FirstCharacter(first)) && Lowercase(first) == first &&
      std::ranges::none_of(first, absl::ascii_isdigit) &&
      !IsInName(all.substr(0, at), all.substr(at + first.size())))
    text.replace(at, first.size(), Capitalize(first));
}

// A model takes straight quotation marks for a sign of careless text, and
// leaves more between them untranslated.
void CurlQuotes(std::string& sentence, const TextRules& rules) {
  if (!absl::StrContains(sentence, '"') || !rules.lexicon.IsCommon("“") ||
      !rules.lexicon.Reads(U'”'))
    return;
  const std::string in_terms = RewriteTokens(
      sentence, rules.glossaries, [](auto...) { return std::string(); });
  if (!absl::StrContains(in_terms, '"'))
    sentence = Requote(sentence, {.outer = {"“", "”"}});
}

// `last` is the last token that the model will see.
void EndSentence(std::string& sentence, std::string_view last, Edges edges,
                 const TextRules& rules, Repairs& repairs) {
  const bool is_cut = edges.end == Edges::kStop || edges.end == Edges::kComma;
  const bool has_comma = is_cut && sentence.ends_with(',');
  if (has_comma) sentence.pop_back();
  // The stop is that of the Latin, Greek and Cyrillic scripts.
  const char32_t c = LastCharacter(last);
  const bool lacks_stop =
      has_comma || (IsInWord(c) && c < 0x530) || last == kMasked;
  if (edges.end == Edges::kOpen || !lacks_stop) return;
  repairs.stop_for_comma = edges.end == Edges::kComma;
  repairs.stop_added =
      edges.end == Edges::kOwn &&
      (repairs.in_capitals || !edges.is_careless || rules.has_markup);
  const bool asks = !repairs.stop_added && !repairs.stop_for_comma &&
                    rules.languages.source == "en" &&
                    StartsEnglishQuestion(sentence);
  sentence += asks ? '?' : '.';
}

}  // namespace

Repairs Repair(std::string& sentence, const TextRules& rules, Edges edges,
               Quoting quoting) {
  sentence = FoldLetters(sentence, rules.lexicon);
  Repairs repairs{.in_capitals = IsInCapitals(sentence)};
  std::string_view start = sentence;
  while (absl::ConsumePrefix(&start, kHidden)) start = TrimBlank(start);
  edges.is_careless |=
      edges.start == Edges::kOwn && IsLower(FirstCharacter(start));
  // In a line of capitals, terms are found in any case.
  if (repairs.in_capitals) {
    sentence = ToOrdinaryCase(sentence, rules.lexicon, {});
  } else if (IsInAlternatingCase(sentence, rules.lexicon)) {
    sentence = ToOrdinaryCase(sentence, rules.lexicon, rules.glossaries);
  } else {
    sentence = LowerShouts(sentence, rules);
  }
  if (rules.languages.source == "en") {
    const bool is_careless =
        edges.is_careless ||
        MendEnglishWords(sentence, rules.glossaries, false) != sentence;
    if (is_careless)
      sentence = MendEnglishWords(sentence, rules.glossaries, true);
    if (quoting == Quoting::kProse) CurlQuotes(sentence, rules);
  }

  // Fewer words are a label or a name, which the model should see as one.
  constexpr int kWordsOfASentence = 3;
  std::vector<std::string_view> tokens = SplitTokens(sentence);
  std::erase(tokens, kHidden);
  const bool is_sentence =
      std::ranges::count_if(tokens, [](std::string_view token) {
        return HasLetter(token) || token == kMasked;
      }) >= kWordsOfASentence;
  if (!is_sentence && !repairs.in_capitals) return repairs;
  const std::string last(tokens.back());
  if (edges.start != Edges::kOpen) RaiseFirstLetter(sentence, tokens);
  if (is_sentence) EndSentence(sentence, last, edges, rules, repairs);
  return repairs;
}

}  // namespace tokendrop
