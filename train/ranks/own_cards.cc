#include "train/ranks/own_cards.h"

#include <algorithm>
#include <vector>

#include "base/status.h"

namespace tokendrop {

absl::Status CheckOwnCards(const gpu::CardId& mine, Ranks& ranks) {
  // Each rank fills only its own place, so the sum holds all ids.
  std::vector<float> ids(ranks.size() * mine.size());
  std::ranges::copy(mine, &ids[ranks.rank() * mine.size()]);
  TD_RETURN_IF_ERROR(ranks.Sum(ids.data(), ids.size(), Device()));
  int first = 0;
  while (!std::equal(mine.begin(), mine.end(), &ids[first * mine.size()]))
    ++first;
  return ranks.Agree(
      first == ranks.rank()
          ? absl::OkStatus()
          : Invalid("rank ", first,
                    " has the same GPU; start one rank for each GPU, and use "
                    "--accumulate for a batch that does not fit"));
}

}  // namespace tokendrop
