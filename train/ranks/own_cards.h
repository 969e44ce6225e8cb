#ifndef TOKENDROP_TRAIN_RANKS_OWN_CARDS_H_
#define TOKENDROP_TRAIN_RANKS_OWN_CARDS_H_

#include "absl/status/status.h"
#include "model/backends/cuda/card.h"
#include "train/ranks/ranks.h"

namespace tokendrop {

// Refuses ranks that share a GPU, which NCCL forbids. It compares the cards
// themselves, as a launcher may show each rank its own as number 0. All ranks
// call it, and get the same answer.
absl::Status CheckOwnCards(const gpu::CardId& mine, Ranks& ranks);

}  // namespace tokendrop

#endif  // TOKENDROP_TRAIN_RANKS_OWN_CARDS_H_
