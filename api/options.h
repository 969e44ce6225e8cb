#ifndef TOKENDROP_API_OPTIONS_H_
#define TOKENDROP_API_OPTIONS_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "api/direction.h"
#include "base/names.h"

// The options of a translation. Each struct lists its fields once, in
// ForEachField. The flags, the checks, the messages on the wire, a report's
// settings and the keys of saved state all follow from those lists.
//
// A new option needs a member and an entry here, a field of the same name in
// both messages of options in translation.proto, and the code that acts on it.
namespace tokendrop {

// One option. ForEachField calls `visit(pointer to its member, its Field)`.
struct Field {
  std::string_view name;  // On the wire.

  // For a number, what an error calls it. For a switch, its word in a report.
  std::string_view noun;

  std::string_view help;

  // The range of a number.
  double least = 0;
  double most = 0;
};

inline constexpr int kMaxBeam = 32;

// How a sentence's translation is searched for. Every field is a number.
struct SearchOptions {
  // Hypotheses kept at each step. Time grows with it.
  int beam = 4;

  // A margin is faster, and changes some results.
  double beam_margin = 0;

  int n_best = 1;
  double length_penalty = 1;

  // It counts the end token. The model's own limit always holds.
  int max_length = 0;

  int no_repeat_ngram = 0;  // 0 allows any repeat.

  template <typename Visit>
  static void ForEachField(Visit visit) {
    visit(&SearchOptions::beam,
          Field{"beam", "beam", "Beam size; 1 is greedy search", 1, kMaxBeam});
    visit(&SearchOptions::beam_margin,
          Field{"beam_margin", "the beam's margin",
                "Give up hypotheses whose log-probability is this far below "
                "the best; 0 keeps all",
                0, 1000});
    visit(&SearchOptions::n_best,
          Field{"n_best", "n-best",
                "Translations of each line; at most the beam", 1, kMaxBeam});
    visit(&SearchOptions::length_penalty,
          Field{"length_penalty", "the length penalty",
                "Power of the length that divides a log-probability; higher "
                "favours longer translations",
                -5, 5});
    visit(&SearchOptions::max_length,
          Field{"max_length", "the maximum length",
                "The most pieces in a sentence; 0 is 3 x the source's + 10", 0,
                1 << 20});
    visit(&SearchOptions::no_repeat_ngram,
          Field{"no_repeat_ngram", "the no-repeat n-gram size",
                "No run of this many pieces occurs twice in a sentence", 0,
                1 << 20});
  }

  // Calls `visit(name, value)` for the beam, and for each field that is not at
  // its default. So a new field leaves the names of stored results as they are.
  template <typename Visit>
  void ForEachRecorded(Visit visit) const {
    ForEachField([&](auto member, const Field& field) {
      if (field.name == "beam" || this->*member != SearchOptions().*member)
        visit(field.name, this->*member);
    });
  }

  bool operator==(const SearchOptions&) const = default;
};

// Goes up whenever the same TextOptions may give another translation. Results
// of different versions must not be mixed, unless both are of TextOptions::Raw.
// What was stored with no version has version 1.
inline constexpr int kTextHandlingVersion = 2;

// The syntax of a text.
enum class Markup : uint8_t { kNone, kHtml, kXml, kMarkdown, kIcu, kPrintf };
inline constexpr EnumNames<Markup, 6> kMarkupNames{
    "markup", {"none", "html", "xml", "markdown", "icu", "printf"}};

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
  // Translates each sentence of a text on its own and restores the spacing.
  // Without it a text is one sentence, and a model may drop part of it.
  bool split_sentences = true;

  // Gives the model ordinary case, punctuation and letters, and finds the
  // sentences of careless text.
  bool repair = true;

  // Copies placeholders, addresses, code, emoji and what the vocabulary cannot
  // spell, and searches again for a number or unit that the model changed.
  bool protect = true;

  // With a markup, its codes are kept, and the output is escaped for it.
  Markup markup = Markup::kNone;

  std::vector<Term> glossary;

  // RE2 patterns for more text to copy.
  std::vector<std::string> keep;

  // The fields that are on or off. The help is for leaving the default.
  template <typename Visit>
  static void ForEachSwitch(Visit visit) {
    visit(&TextOptions::split_sentences,
          Field{"split_sentences", "split", "Take each line as one sentence"});
    visit(&TextOptions::repair,
          Field{"repair", "repair",
                "Leave case, punctuation and odd letters as typed"});
    visit(&TextOptions::protect,
          Field{"protect", "protect",
                "Send placeholders, URLs and the like to the model"});
  }

  template <typename Visit>
  static void ForEachField(Visit visit) {
    ForEachSwitch(visit);
    visit(&TextOptions::markup, Field{"markup"});
    visit(&TextOptions::glossary, Field{"glossary"});
    visit(&TextOptions::keep, Field{"keep"});
  }

  // Turns every switch off.
  void MakeRaw() {
    ForEachSwitch([this](auto member, const Field&) { this->*member = false; });
  }

  // The model sees the text as it was typed.
  static TextOptions Raw() {
    TextOptions options;
    options.MakeRaw();
    return options;
  }

  bool operator==(const TextOptions&) const = default;
};

struct TranslateOptions {
  // For a model that has several directions. What is empty, it may choose.
  Direction direction;

  SearchOptions search;
  TextOptions text;

  bool operator==(const TranslateOptions&) const = default;
};

absl::Status Validate(const SearchOptions& options);
absl::Status Validate(const TextOptions& options);
absl::Status Validate(const TranslateOptions& options);

}  // namespace tokendrop

#endif  // TOKENDROP_API_OPTIONS_H_
