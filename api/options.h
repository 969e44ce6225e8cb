#ifndef TOKENDROP_API_OPTIONS_H_
#define TOKENDROP_API_OPTIONS_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "base/names.h"

namespace tokendrop {

enum class Markup : uint8_t { kNone, kHtml, kXml };
inline constexpr EnumNames<Markup, 3> kMarkupNames{"markup",
                                                   {"none", "html", "xml"}};

// Wherever `source` stands in a text, the translation has `target`. A `source`
// in lower case matches in any case.
struct Term {
  std::string source;
  std::string target;

  bool operator==(const Term&) const = default;
};

inline constexpr size_t kMaxTerms = 20'000;
inline constexpr size_t kMaxTermBytes = 200;
inline constexpr size_t kMaxPatterns = 32;
inline constexpr size_t kMaxPatternBytes = 1000;

// What is done to a text before and after the model sees it.
struct TextOptions {
  // Gives the model ordinary case, punctuation and letters, and finds the
  // sentences of careless text.
  bool repair = true;

  // Copies placeholders, addresses, code, emoji and what the vocabulary cannot
  // spell, and mends numbers that the model changed.
  bool protect = true;

  // With a markup, tags and entities are kept, and the output is escaped.
  Markup markup = Markup::kNone;

  std::vector<Term> glossary;

  // RE2 patterns for more text to copy.
  std::vector<std::string> keep;

  // The model sees the text as it was typed.
  static TextOptions Raw() { return {.repair = false, .protect = false}; }

  bool operator==(const TextOptions&) const = default;
};

absl::Status Validate(const TextOptions& options);

// What can be seen to be wrong with a translation, with no reference. Only an
// evaluation can see the last: one output for many different sources.
enum class Fault : uint8_t {
  kNumbers,
  kSpans,
  kRepeats,
  kCopies,
  kLength,
  kCollapsed
};
inline constexpr size_t kFaults = 6;
inline constexpr EnumNames<Fault, kFaults> kFaultNames{
    "fault", {"numbers", "spans", "repeats", "copies", "length", "collapsed"}};

struct Warning {
  Fault kind = Fault::kNumbers;
  std::string text;  // The number, span or words concerned.

  bool operator==(const Warning&) const = default;
};

}  // namespace tokendrop

#endif  // TOKENDROP_API_OPTIONS_H_
