#include "text/words/clauses.h"

#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <string>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"

namespace tokendrop {
namespace {

enum Role : WordRoles {
  kSubject = 1 << 0,
  kSubjectOrObject = 1 << 1,
  kAuxiliary = 1 << 2,
  kVerb = 1 << 3,  // Or an adverb that comes right before one.
  kDeterminer = 1 << 4,
  kJoiner = 1 << 5,
  kOpener = 1 << 6,
  kSubordinator = 1 << 7,
  kAskingWord = 1 << 8,
  kAskingVerb = 1 << 9,  // Before kAsked, it starts a question.
  kAsked = 1 << 10,
  kUnfinished = 1 << 11,  // No clause ends with it.
  kCloser = 1 << 12,
  kArticle = 1 << 13,
};

// The lists are model-written.
constexpr std::pair<WordRoles, std::string_view> kWordsByRole[] = {
    {kSubject | kUnfinished,
     "i im ive id ill we weve he hes she shes they theyre theyve its thats "
     "theres youre youve"},
    {kSubject, "idk"},
    {kSubjectOrObject,
     "it this there you u nothing nobody everyone everything someone"},
    {kAuxiliary | kUnfinished,
     "is isnt was wasnt are arent were werent am has hasnt have havent had "
     "will wont would wouldnt can cant could couldnt should shouldnt do dont "
     "does doesnt did didnt"},
    {kVerb,
     "just says said keeps kept seems looks feels makes took takes works "
     "worked never always still only really need know get got"},
    {kDeterminer | kUnfinished, "my the our his their your"},
    {kArticle | kUnfinished, "the a an every"},
    {kJoiner | kUnfinished, "and but so then also plus"},
    {kJoiner, "now"},
    {kOpener | kUnfinished,
     "anyway anyways however please pls plz honestly unfortunately"},
    {kOpener, "thanks thank thx"},
    {kSubordinator | kUnfinished,
     "because bc cuz coz cause when if after although since which"},
    {kAskingWord | kUnfinished, "how why what where"},
    {kAskingVerb, "can could would will should do does did are is"},
    {kAsked, "i you u we anyone anybody someone somebody there"},
    {kUnfinished,
     "of to for with from at by about into as than or while until till before "
     "unless that who whether like now maybe sometimes usually apparently "
     "think thought know knew said say says saying guess hope feel felt mean "
     "sure wish realized noticed told very really just not all thing things "
     "time way"},
    {kCloser, "lol lmao haha tbh tho though too again anymore yet"},
};

class Context {
 public:
  Context(absl::Span<const WordRoles> words, size_t at)
      : words_(words), at_(at) {}

  // Whether the word so far ahead has one of `roles`.
  bool Has(ptrdiff_t ahead, int roles) const {
    return at_ + ahead < words_.size() && (words_[at_ + ahead] & roles) != 0;
  }

  // How surely a subject stands there.
  int Subject(ptrdiff_t ahead) const {
    constexpr int kPredicate = kAuxiliary | kVerb;
    if (Has(ahead, kSubject) ||
        (Has(ahead, kSubjectOrObject) && Has(ahead + 1, kPredicate)))
      return 3;
    return Has(ahead, kDeterminer) && Has(ahead + 2, kPredicate) ? 2 : 0;
  }

  bool Asks(ptrdiff_t ahead) const {
    return (Has(ahead, kAskingVerb) && Has(ahead + 1, kAsked)) ||
           (Has(ahead, kAskingWord) && Has(ahead + 1, kAuxiliary));
  }

  ClauseStart Start() const {
    if (Has(0, kJoiner)) {
      const bool clause_follows = Subject(1) > 0 || Asks(1) ||
                                  Has(1, kJoiner | kOpener) ||
                                  (Has(1, kSubordinator) && Subject(2) > 0);
      return {clause_follows ? 4 : 1};
    }
    if (Has(0, kOpener)) return {4, true};
    if (Has(0, kSubordinator) && Subject(1) > 0) return {2};
    if (Asks(0)) return {3, true};
    // Less so in "the email i got".
    const int subject = Subject(0) - (Has(-2, kArticle) ? 1 : 0);
    return {std::max(subject, 0), subject == 3};
  }

 private:
  absl::Span<const WordRoles> words_;
  size_t at_;
};

}  // namespace

WordRoles RolesOf(std::string_view word) {
  static const auto* const kRoles = [] {
    auto* roles = new absl::flat_hash_map<std::string_view, WordRoles>;
    for (const auto& [role, list] : kWordsByRole) {
      for (const std::string_view listed : absl::StrSplit(list, ' '))
        (*roles)[listed] |= role;
    }
    return roles;
  }();
  std::string key;
  for (const char c : word) {
    if (absl::ascii_isalnum(c)) key += absl::ascii_tolower(c);
  }
  const auto found = kRoles->find(key);
  return found == kRoles->end() ? 0 : found->second;
}

ClauseStart EnglishClauseAt(absl::Span<const WordRoles> words, size_t at) {
  const Context context(words, at);
  if (context.Has(-1, kUnfinished)) return {-3};
  ClauseStart start = context.Start();
  if (context.Has(-1, kCloser)) ++start.likelihood;
  return start;
}

bool StartsEnglishQuestion(std::string_view sentence) {
  // As in "what was broken is mended" and "should you need help, write".
  static const RE2 kStatement(
      R"((?i)what (?:is|was) \w+ (?:is|was)\b|)"
      R"(should (?:you|u) (?:have any|need|require|wish)\b)");
  if (std::string_view rest = sentence; RE2::Consume(&rest, kStatement))
    return false;
  std::array<WordRoles, 3> words{};
  size_t count = 0;
  for (const std::string_view word : absl::StrSplit(sentence, ' ')) {
    words[count] = RolesOf(word);
    if (++count == words.size()) break;
  }
  const Context context(words, 0);
  return context.Asks(context.Has(0, kJoiner) ? 1 : 0);
}

}  // namespace tokendrop
