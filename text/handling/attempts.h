#ifndef TOKENDROP_TEXT_HANDLING_ATTEMPTS_H_
#define TOKENDROP_TEXT_HANDLING_ATTEMPTS_H_

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "api/translation.h"
#include "base/token_id.h"
#include "text/handling/reading.h"

namespace tokendrop {

// What a translation must hold.
struct Demand {
  std::string text;
  bool once = false;
  bool in_order = false;  // Among those that have this.

  bool operator==(const Demand&) const = default;
};

// What a model is asked. Only one that can be steered gets more than a source.
struct Query {
  std::string source;
  std::vector<Demand> demands;

  std::vector<std::string> barred;  // What the translation must not hold.

  // If not empty, the `ids` of an earlier Answer, which is only to be scored.
  std::vector<TokenId> forced;

  bool operator==(const Query&) const = default;
};

struct Answer {
  std::vector<Alternative> translations;  // At least one; the best is first.

  // The rest is about the best.
  bool ended = true;     // And was not stopped at a length limit.
  bool is_copy = false;  // Of the source, as far as the model can write that.
  std::vector<TokenId> ids;

  // If it was forced: the log-probability of each token of SplitTokens.
  std::vector<float> token_scores;

  const std::string& text() const { return translations[0].text; }
};

// A word that the model read in the place of a code, or of some text.
struct StandIn {
  std::string word;
  const Code* code = nullptr;
  std::string text;
};

// One search for a sentence's translation, and what is wrong with its result.
struct Attempt {
  // A stretch of the reading, with the words that its translation must be.
  struct Fixed {
    size_t begin = 0;
    size_t end = 0;
    std::string target;
  };

  std::vector<StandIn> stand_ins;
  Answer answer;
  bool was_steered = false;

  std::string text;  // The answer, with the text of its stand-ins.
  std::vector<const Code*> misplaced;  // Lost, repeated or out of order.
  std::vector<std::string_view> lost_terms;
  std::vector<std::string_view> lost_numbers;  // Into the reading.
  std::vector<std::string> spelt_numbers;      // Which it has in words.
  std::vector<Fixed> lost_units;

  // Numbers and units that the source lacks. A model that is made to write the
  // right one may keep the wrong one beside it.
  std::vector<Warning> strangers;
  bool keeps_wrong_unit = false;  // Beside one that the first attempt lost.

  // Its words that are not in the target language, as they stand in `text`.
  std::vector<std::string> untranslated;
  bool is_plainly_untranslated = false;  // And no label that may be right.

  // The variables that some `translation` with these stand-ins has wrong.
  std::vector<const Code*> Misplaced(std::string_view translation) const;
};

// Searches again for a translation that lacks something, at most twice, and
// then as often for one that is left in the source's language.
class Attempts {
 public:
  // `first` answers the reading as it is.
  Attempts(const Reading& reading, const TextRules& rules, Answer first);

  // Null once no search is left that could do better.
  std::optional<Query> Next();
  void Take(Answer answer);

  const Attempt& best() const { return better_ ? *better_ : first_; }

 private:
  using Demands = std::multimap<size_t, Demand>;  // By place in the reading.

  void Examine(Attempt& attempt) const;

  // These set `pending_` up.
  std::optional<Query> AskForWhatIsLost();
  std::optional<Query> AskInsteadOfCopy();
  Query Prepare(bool is_last);
  std::string SourceWithTargets(bool is_last, Demands& demands);

  bool MakesUpText(const Attempt& attempt) const;
  bool IsBetterThanCopy(const Attempt& attempt) const;

  const Reading* reading_;
  const TextRules* rules_;
  Attempt first_;
  std::optional<Attempt> better_;
  Attempt pending_;
  std::vector<Query> asked_;
  int tries_for_copy_ = 0;
};

}  // namespace tokendrop

#endif  // TOKENDROP_TEXT_HANDLING_ATTEMPTS_H_
