#ifndef TOKENDROP_TEXT_NOISE_NOISE_H_
#define TOKENDROP_TEXT_NOISE_NOISE_H_

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "api/options.h"
#include "base/segmentation.h"
#include "text/noise/word_list.h"

namespace tokendrop {

// A kind of noise, by its name in the table of noise.cc. docs/method.md says
// what each does.
struct NoiseKind {
  // What is hit with the probability of a rate.
  enum class Target : uint8_t {
    kUnits,  // Words or a model's pieces, whatever they belong to.
    kWords,  // Words, but not those in placeholders, URLs and tags.
    kLines,  // A whole line, with the same exceptions.
  };

  // What it draws on besides the line.
  enum class Need : uint8_t { kNothing, kMisspellings, kTwin };

  static absl::StatusOr<NoiseKind> Parse(std::string_view name);
  static std::vector<std::string_view> Names();

  std::string_view effect() const;  // For a legend: "removes words".
  Target target() const;
  Need need() const;
  bool HitsLines() const { return target() == Target::kLines; }

  auto operator<=>(const NoiseKind&) const = default;

  std::string_view name = "unk";  // A literal, or from Parse.
};

inline constexpr NoiseKind kUnkNoise{"unk"};

// A line that is hit becomes its twin, as someone really typed it.
inline constexpr NoiseKind kGivenNoise{"given"};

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

  // The line's syntax. Noise leaves its codes and escapes whole and in place.
  Markup markup = Markup::kNone;
};

// Hits each unit with probability `rate`. Whether and how a unit is hit depends
// only on `key` and the unit's position, so batching and sharding cannot change
// the noise, and a higher rate hits the same units and more.
NoisyText AddNoise(const TextUnits& clean, NoiseKind kind, double rate,
                   const NoiseKey& key, const NoiseSources& sources = {});

}  // namespace tokendrop

#endif  // TOKENDROP_TEXT_NOISE_NOISE_H_
