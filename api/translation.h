#ifndef TOKENDROP_API_TRANSLATION_H_
#define TOKENDROP_API_TRANSLATION_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "base/names.h"

namespace tokendrop {

// What can be seen to be wrong with a translation, with no reference. Stored
// counts hold these numbers, so a new kind goes last.
enum class Fault : uint8_t {
  kNumbers,
  kSpans,
  kRepeats,
  kCopies,
  kLength,
  kCollapsed,  // One output for many sources. Only an evaluation can see it.
  kUnits,
  kDropped,
  kStructure,  // A sentence was translated in pieces, or left as it was.
  kLanguage,   // A sentence, or its translation, is in another language.
};
inline constexpr EnumNames<Fault, 10> kFaultNames{
    "fault",
    {"numbers", "spans", "repeats", "copies", "length", "collapsed", "units",
     "dropped", "structure", "language"}};

// An evaluation counts only the first kinds, up to kCollapsed.
inline constexpr size_t kFaults = 6;

struct Warning {
  Fault kind = Fault::kNumbers;
  std::string text;  // The number, span or words concerned.

  bool operator==(const Warning&) const = default;
};

enum class FinishReason : uint8_t {
  kEnd,          // The model ended every sentence.
  kLengthLimit,  // A sentence was stopped at its length limit.
  kEmptySource,  // There was nothing to translate.
};

struct Alternative {
  std::string text;
  float score = 0;

  bool operator==(const Alternative&) const = default;
};

struct Translation {
  std::string text;

  // The mean of its sentences' scores; see SearchOptions::length_penalty.
  float score = 0;

  FinishReason finish_reason = FinishReason::kEnd;

  // A sentence was too long for the model and was translated in parts.
  bool source_was_cut = false;

  // The next best translations, in order: at most `n_best` - 1.
  std::vector<Alternative> alternatives;

  // Signs that `text` is wrong; at most 16 of a kind.
  std::vector<Warning> warnings;

  // Only under kAutoLanguage: the source's language, such as "es" or "zh-Hant",
  // and how sure that is, from 0 to 100. At 0 it is merely the usual one, which
  // is empty for a model that names none.
  std::string detected_language;
  int language_confidence = 0;

  bool operator==(const Translation&) const = default;
};

}  // namespace tokendrop

#endif  // TOKENDROP_API_TRANSLATION_H_
