#ifndef TOKENDROP_MODEL_BACKENDS_CUDA_CARD_H_
#define TOKENDROP_MODEL_BACKENDS_CUDA_CARD_H_

#include <array>
#include <cstdint>

#include "absl/status/statusor.h"
#include "model/backends/cuda/stream.h"

// The NVIDIA GPUs of this machine, by CUDA's numbers for them. In a build
// without CUDA, all of these give an error.
namespace tokendrop::gpu {

// The same in every process, and unlike that of any other card.
using CardId = std::array<uint8_t, 16>;

struct CardFacts {
  CardId id = {};
  int capability = 0;  // 90 for compute capability 9.0.
  int64_t free_bytes = 0;
};

// At least 1, or an error that says why there is none.
absl::StatusOr<int> CountCards();

absl::StatusOr<CardFacts> DescribeCard(int card);

// Unavailable after an error that CUDA cannot recover from. Only a new process
// can use the card again. It waits for no work.
absl::Status CheckCard(int card);

absl::StatusOr<StreamFactory> StreamsOn(int card, NumberType type);

}  // namespace tokendrop::gpu

#endif  // TOKENDROP_MODEL_BACKENDS_CUDA_CARD_H_
