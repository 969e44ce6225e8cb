#ifndef TOKENDROP_TEXT_NOISE_CARELESS_H_
#define TOKENDROP_TEXT_NOISE_CARELESS_H_

#include "text/noise/noise.h"

namespace tokendrop {

// AddNoise for the kinds that imitate how people type. Whatever the unit,
// `changed_units` counts words.
NoisyText AddCarelessNoise(const TextUnits& clean, NoiseKind kind, double rate,
                           const NoiseKey& key, const NoiseSources& sources);

}  // namespace tokendrop

#endif  // TOKENDROP_TEXT_NOISE_CARELESS_H_
