#include "model/search/phrases.h"

#include <algorithm>

namespace tokendrop {

PhraseSet PhraseProgress::Waiting(const PhraseSet& in_order) const {
  const uint64_t missing = in_order.to_ullong() & ~met_;
  return missing & (missing - 1);
}

TokenId PhraseProgress::Wanted(const Phrases& phrases,
                               const PhraseSet& waits) const {
  if (written_ > 0 && !waits[current_]) return phrases[current_][written_];
  for (size_t i = 0; i < phrases.size(); ++i) {
    if (!IsMet(i)) return phrases[i][0];
  }
  return -1;
}

PhraseProgress PhraseProgress::After(TokenId id, const Phrases& phrases) const {
  PhraseProgress next = *this;
  next.written_ = 0;
  next.just_met_ = false;
  // Phrases may start alike, so any that fits what was written may go on.
  for (const int written : {written_, 0}) {
    for (size_t i = 0; i < phrases.size(); ++i) {
      const std::vector<TokenId>& phrase = phrases[i];
      if (IsMet(i) || std::ssize(phrase) <= written || phrase[written] != id ||
          !std::equal(phrase.begin(), phrase.begin() + written,
                      phrases[current_].begin())) {
        continue;
      }
      next.current_ = i;
      if (std::ssize(phrase) == written + 1) {
        next.just_met_ = true;
        next.met_ |= uint64_t{1} << i;
        next.met_pieces_ += written + 1;
      } else {
        next.written_ = written + 1;
      }
      return next;
    }
  }
  return next;
}

PhraseProgress PhraseProgress::WithoutLast(const Phrases& phrases) const {
  PhraseProgress before = *this;
  before.met_ &= ~(uint64_t{1} << current_);
  before.met_pieces_ -= static_cast<int>(phrases[current_].size());
  return before;
}

}  // namespace tokendrop
