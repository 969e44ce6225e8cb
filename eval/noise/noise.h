#ifndef TOKENDROP_EVAL_NOISE_NOISE_H_
#define TOKENDROP_EVAL_NOISE_NOISE_H_

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "core/names.h"
#include "core/segmentation.h"

namespace tokendrop {

// docs/method.md says what each does to a word.
enum class NoiseKind : uint8_t {
  kUnk,
  kDelete,
  kSwapWords,
  kTypo,
  kKeyboard,
  kScramble,
  kCase,
  kStripAccents,
};
inline constexpr EnumNames<NoiseKind, 8> kNoiseKindNames{
    "noise",
    {"unk", "delete", "swap-words", "typo", "keyboard", "scramble", "case",
     "strip-accents"}};

// Finds the units that noise may hit: WordUnits, or a model's pieces.
using Segmenter = std::function<TextUnits(std::string_view)>;

struct NoiseKey {
  uint64_t seed = 1;
  uint64_t sentence = 0;  // Its position in the whole test set.
  uint64_t variant = 0;
};

struct NoisyText {
  std::string text;
  int changed_units = 0;  // A hit changes nothing if, say, there is no accent.
};

// Hits each unit with probability `rate`. Whether and how a unit is hit depends
// only on `key` and the unit's position, so batching and sharding cannot change
// the noise, and a higher rate hits the same units and more.
NoisyText AddNoise(const TextUnits& clean, NoiseKind kind, double rate,
                   const NoiseKey& key);

}  // namespace tokendrop

#endif  // TOKENDROP_EVAL_NOISE_NOISE_H_
