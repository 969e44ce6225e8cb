#include "text/words/boundaries.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "base/segmentation.h"
#include "base/unicode.h"
#include "text/tokens.h"

namespace tokendrop {
namespace {

// After an abbreviation that is no title, only these start a sentence.
constexpr std::string_view kStarters =
    "a an and but he her his however i if in it its my now one our she so that "
    "the their then there these they this "
    "three two we what when you your";

// No word is longer than this, so that looking back takes constant time.
constexpr size_t kLongestWord = 32;

std::string WordBefore(std::string_view text, size_t end) {
  size_t begin = end;
  while (begin > 0 && end - begin < kLongestWord &&
         (absl::ascii_isalnum(text[begin - 1]) || text[begin - 1] < 0))
    --begin;
  return absl::AsciiStrToLower(text.substr(begin, end - begin));
}

std::string WordAt(std::string_view text, size_t begin) {
  size_t end = begin;
  while (end < text.size() && end - begin < kLongestWord &&
         absl::ascii_isalnum(text[end]))
    ++end;
  return absl::AsciiStrToLower(text.substr(begin, end - begin));
}

// Whether the point at `at` ends a word that is surely no abbreviation.
bool EndsWholeWord(std::string_view text, size_t at) {
  const std::string word = WordBefore(text, at);
  if (word.size() < 2 || ShortFormOf(word) != ShortForm::kNone) return false;
  const bool is_dotted = at > word.size() && text[at - word.size() - 1] == '.';
  return (!is_dotted || word.size() > 2) && !absl::ascii_isdigit(word[0]);
}

// Whether a sentence starts right after the point at `at`, unlike in
// "file.txt".
bool StartsWithoutSpace(std::string_view text, size_t at) {
  if (at == 0 || at + 2 >= text.size() || !absl::ascii_islower(text[at - 1]) ||
      !absl::ascii_isalnum(text[at + 1]))
    return false;
  const std::string next = WordAt(text, at + 1);
  const size_t end = at + 1 + next.size();
  const bool more_follows =
      end + 1 < text.size() && absl::StrContains(" ,'", text[end]);
  const bool is_title =
      absl::ascii_isupper(text[at + 1]) && !absl::ascii_isupper(text[at + 2]);
  const size_t length = WordBefore(text, at).size();
  const bool follows_prose = length >= 2 &&
                             (at == length || text[at - length - 1] == ' ') &&
                             absl::ascii_islower(text[at - length]);
  return more_follows && follows_prose && EndsWholeWord(text, at) &&
         (is_title || IsListed(next, kStarters) ||
          std::ranges::all_of(next, absl::ascii_isdigit));
}

// A copy of the same length in which ICU sees where sentences start.
std::string WithClearStarts(std::string_view text) {
  std::string copy(text);
  for (size_t at = text.find('.'); at != std::string_view::npos;
       at = text.find('.', at + 1)) {
    if (StartsWithoutSpace(text, at)) copy[at] = '!';
    size_t next = at + 1;
    while (next < text.size() && text[next] == ' ') ++next;
    if (next == at + 1 || next == text.size() ||
        !absl::ascii_isalnum(text[next]) || !EndsWholeWord(text, at))
      continue;
    if (absl::ascii_isdigit(text[next]) && WordBefore(text, at) == "no")
      continue;
    copy[next] = 'A';
  }
  return copy;
}

// Counts the quotation marks of one line.
class Quotation {
 public:
  explicit Quotation(std::string_view line) {
    while (!line.empty()) left_ += IsMark(TakeCharacter(line)) ? 1 : 0;
  }

  void Pass(std::string_view text) {
    while (!text.empty()) {
      if (!IsMark(TakeCharacter(text))) continue;
      --left_;
      open_ = !open_;
    }
  }

  bool IsOpen() const { return open_ && left_ > 0; }

 private:
  static bool IsMark(char32_t c) {
    return c == '"' || c == U'“' || c == U'”' || c == U'„' || c == U'«' ||
           c == U'»';
  }

  size_t left_ = 0;
  bool open_ = false;
};

bool GoesOn(std::string_view before, std::string_view after,
            bool in_quotation) {
  const char32_t last = LastCharacter(before);
  if (last == '!' || last == '?') return in_quotation;
  if (last == '"' || last == U'”' || last == ')')
    return IsLower(FirstCharacter(after)) &&
           !absl::StrContains(before.substr(before.size() -
                                            std::min<size_t>(4, before.size())),
                              '.');
  if (last != '.') return false;
  const std::string word = WordBefore(before, before.size() - 1);
  if (ShortFormOf(word) == ShortForm::kTitle) return true;
  const bool is_initial = word.size() == 1 && absl::ascii_isalpha(word[0]) &&
                          (word != "i" || before.ends_with(".I."));
  return (is_initial || ShortFormOf(word) == ShortForm::kOther) &&
         !IsListed(WordAt(after, 0), kStarters);
}

}  // namespace

std::vector<std::string_view> SplitCarelessText(
    std::string_view text, const std::string& language,
    const std::function<bool()>& stop) {
  std::vector<std::string_view> sentences;
  for (const std::string_view line : absl::StrSplit(text, '\n')) {
    if (stop && stop()) break;
    const std::string copy = WithClearStarts(line);
    Quotation quotation(line);
    const size_t first = sentences.size();
    for (const std::string_view found : SplitSentences(copy, language, stop)) {
      const std::string_view part =
          line.substr(OffsetOf(found, copy), found.size());
      if (sentences.size() > first &&
          GoesOn(sentences.back(), part, quotation.IsOpen())) {
        sentences.back() = {sentences.back().begin(), part.end()};
      } else {
        sentences.push_back(part);
      }
      quotation.Pass(part);
    }
  }
  return sentences;
}

}  // namespace tokendrop
