#ifndef TOKENDROP_TEXT_NOISE_UNITS_H_
#define TOKENDROP_TEXT_NOISE_UNITS_H_

#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "base/random.h"
#include "text/noise/noise.h"

// Noise that takes any units, a model's pieces included. Each function hits a
// unit with probability `rate`.
namespace tokendrop {

using Respelling =
    absl::FunctionRef<std::string(std::string_view unit, Random& random)>;

NoisyText RespellUnits(const TextUnits& clean, double rate, const NoiseKey& key,
                       Respelling respell);

NoisyText DeleteUnits(const TextUnits& clean, double rate, const NoiseKey& key);

// A unit that is hit trades places with the next.
NoisyText SwapUnits(const TextUnits& clean, double rate, const NoiseKey& key);

}  // namespace tokendrop

#endif  // TOKENDROP_TEXT_NOISE_UNITS_H_
