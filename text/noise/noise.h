#ifndef TOKENDROP_TEXT_NOISE_NOISE_H_
#define TOKENDROP_TEXT_NOISE_NOISE_H_

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "base/names.h"
#include "base/segmentation.h"
#include "text/noise/word_list.h"

namespace tokendrop {

// docs/method.md says what each does.
enum class NoiseKind : uint8_t {
  kUnk,
  kDelete,
  kSwapWords,
  kTypo,
  kKeyboard,
  kScramble,
  kCase,
  kStripAccents,
  // These spare placeholders, URLs and tags, and need words as their units.
  kUpper,
  kLower,
  kTitle,
  kNoPunctuation,
  kElongate,
  kSpacing,
  kEmoji,
  kMisspelling,
  kInformal,
  kSocial,
  kGiven,  // A line that is hit becomes its twin, as someone really typed it.
};
inline constexpr EnumNames<NoiseKind, 19> kNoiseKindNames{
    "noise",
    {"unk", "delete", "swap-words", "typo", "keyboard", "scramble", "case",
     "strip-accents", "upper", "lower", "title", "no-punctuation", "elongate",
     "spacing", "emoji", "misspelling", "informal", "social", "given"}};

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

// What some kinds of noise draw on.
struct NoiseSources {
  const WordLists* lists = nullptr;
  std::string_view twin;
};

// Whether the unit of `kind` is the line.
inline bool HitsLines(NoiseKind kind) {
  using enum NoiseKind;
  return (kind >= kUpper && kind <= kTitle) || kind == kSocial ||
         kind == kGiven;
}

// Hits each unit with probability `rate`. Whether and how a unit is hit depends
// only on `key` and the unit's position, so batching and sharding cannot change
// the noise, and a higher rate hits the same units and more.
NoisyText AddNoise(const TextUnits& clean, NoiseKind kind, double rate,
                   const NoiseKey& key, const NoiseSources& sources = {});

}  // namespace tokendrop

#endif  // TOKENDROP_TEXT_NOISE_NOISE_H_
