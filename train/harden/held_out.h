#ifndef TOKENDROP_TRAIN_HARDEN_HELD_OUT_H_
#define TOKENDROP_TRAIN_HARDEN_HELD_OUT_H_

#include <array>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "train/data/corpus.h"
#include "train/data/text_noise.h"
#include "train/run/decoding.h"

namespace tokendrop {

// What hardening is watched under. The first is clean text.
inline constexpr std::array<NoiseLevel, 4> kWatchedNoise = {
    {{kUnkNoise, 0},
     {NoiseKind{"social"}, 1},
     {NoiseKind{"keyboard"}, 0.1},
     {kUnkNoise, 0.15}}};

// `sources`, with `engine`'s greedy translations as their targets.
absl::StatusOr<ParallelText> Translated(const std::vector<std::string>& sources,
                                        const Engine& engine,
                                        const Direction& direction);

// The BLEU of `text`'s sources under each of kWatchedNoise, against its
// targets. The noise is the same at every call.
absl::StatusOr<std::vector<double>> ScoreHeldOut(
    const Engine& engine, const TranslateOptions& options,
    const ParallelText& text, const std::string& target_language);

// "clean 91.2, social=1 70.3, ..."
std::string ScoresInALine(absl::Span<const double> scores, bool with_clean);

}  // namespace tokendrop

#endif  // TOKENDROP_TRAIN_HARDEN_HELD_OUT_H_
