#ifndef TOKENDROP_MODEL_BACKENDS_COMPARE_DECODERS_H_
#define TOKENDROP_MODEL_BACKENDS_COMPARE_DECODERS_H_

#include "absl/status/status.h"
#include "model/backends/device.h"
#include "model/transformer/config.h"
#include "model/transformer/step_decoder.h"

namespace tokendrop {

// Takes a few steps with both decoders, on made-up sentences of unlike lengths.
// Gives an error if their log-probabilities are further apart than rounding to
// `precision` explains. Both must be of a model with `config`.
absl::Status CompareDecoders(const ModelConfig& config, Precision precision,
                             StepDecoder& trusted, StepDecoder& tried);

}  // namespace tokendrop

#endif  // TOKENDROP_MODEL_BACKENDS_COMPARE_DECODERS_H_
