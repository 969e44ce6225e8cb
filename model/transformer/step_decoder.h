#ifndef TOKENDROP_MODEL_TRANSFORMER_STEP_DECODER_H_
#define TOKENDROP_MODEL_TRANSFORMER_STEP_DECODER_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "absl/status/status.h"
#include "absl/types/span.h"
#include "model/transformer/rows.h"

namespace tokendrop {

// A place in a decoder's cache for one token's keys and values. The caller
// hands them out, counting from 0.
using Slot = int32_t;

// One row for each hypothesis to extend. Rows may be at different positions.
struct StepInput {
  std::vector<TokenId> ids;  // The last token, or the start at position 0.
  std::vector<int32_t> positions;
  std::vector<Slot> slots;  // Where each row's keys and values go.
  AttentionPlan history;    // The slots of each row's tokens, its own included.
  AttentionPlan source;     // The slots that Encode filled.
  Sequences banned;  // For each row, the tokens that may not follow, sorted.

  // For each row, a token to score however unlikely it is, or -1. It must not
  // be banned. Empty if no row has one.
  std::vector<TokenId> wanted;

  void Clear() {
    ids.clear();
    positions.clear();
    slots.clear();
    history.Clear();
    source.Clear();
    banned.Clear();
    wanted.clear();
  }
};

// The Transformer as search sees it, with a cache and without LibTorch's
// headers or exceptions. For one thread at a time.
class StepDecoder {
 public:
  virtual ~StepDecoder() = default;

  // Runs the encoder, and keeps what cross-attention needs of token i in
  // slots[i].
  virtual absl::Status Encode(const Sequences& sources,
                              absl::Span<const Slot> slots) = 0;

  // Gives `count` candidates for each row's next token, the likeliest first.
  // Banned ones, and any beyond the vocabulary's size, have log
  // probability minus infinity. A wanted token takes its row's last place.
  virtual absl::Status Step(const StepInput& input, int count,
                            std::vector<Candidate>& candidates) = 0;
};

// Makes decoders that share one copy of the weights. Thread-safe.
using DecoderFactory = std::function<std::unique_ptr<StepDecoder>()>;

}  // namespace tokendrop

#endif  // TOKENDROP_MODEL_TRANSFORMER_STEP_DECODER_H_
