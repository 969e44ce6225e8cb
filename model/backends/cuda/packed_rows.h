#ifndef TOKENDROP_MODEL_BACKENDS_CUDA_PACKED_ROWS_H_
#define TOKENDROP_MODEL_BACKENDS_CUDA_PACKED_ROWS_H_

#include <cstddef>
#include <cstdint>

#include "absl/types/span.h"
#include "model/backends/cuda/launch.h"
#include "model/transformer/step_decoder.h"

// Lays out all the indices of one pass as gpu::Row says, for one copy to the
// card.
namespace tokendrop::gpu {

// `rows` rounded up to one of few sizes, so that a recorded pass serves many
// batches. The padding is under 8 rows or an eighth.
int PaddedRows(int rows);

// The rows of one pass through the encoder. Its keys lie in the order of its
// rows, and `slots` are where the decoder's keys of the source go.
struct EncoderRows {
  const Sequences* sources;
  absl::Span<const Slot> slots;

  int count() const { return static_cast<int>(sources->ids.size()); }
  size_t bytes() const;
  void Write(Row* rows) const;
};

// The rows of one step of the decoder.
struct DecoderRows {
  const StepInput* input;
  int candidates;

  int count() const { return static_cast<int>(input->ids.size()); }
  size_t bytes() const;
  void Write(Row* rows) const;
};

}  // namespace tokendrop::gpu

#endif  // TOKENDROP_MODEL_BACKENDS_CUDA_PACKED_ROWS_H_
