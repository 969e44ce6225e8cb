#ifndef TOKENDROP_TEXT_HANDLING_MASKED_TEXT_H_
#define TOKENDROP_TEXT_HANDLING_MASKED_TEXT_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "api/translator.h"
#include "text/glossary.h"
#include "text/handling/lexicon.h"

namespace re2 {
class RE2;
}

namespace tokendrop {

inline constexpr size_t kMaxMasks = 200'000;

// All that decides how the texts of one call are handled.
struct TextRules {
  // `options` must be valid. `served` is a model's own glossary, or null.
  TextRules(const TextOptions& options, std::string language, Lexicon lexicon,
            std::shared_ptr<const Glossary> served);

  bool repair;
  bool protect;
  Markup markup;
  std::string language;  // Of the source: a primary code, or empty.
  Lexicon lexicon;
  std::vector<std::shared_ptr<const re2::RE2>> keep;
  std::vector<std::shared_ptr<const Glossary>>
      glossaries;  // The first match counts.
};

// What one kMasked stands for.
struct Mask {
  enum Role : uint8_t {
    kPassed,  // The model sees it as it is: "<unk>".
    kWord,    // The model sees a word in its place,
    kCount,   // or a number.
    kMark,    // The sentence is whole without it.
    kSpace,   // A mark that parts two words: <br>, &nbsp;.
    kOpen,
    kClose,
    kBreak,  // No sentence goes on across it.
  };

  size_t at = 0;  // In the masked text.
  Role role = kWord;
  std::string text;      // As it comes out.
  std::string stand_in;  // What the model should see, if it matters.
  size_t partner = 0;    // The `at` of a kOpen's kClose, and the reverse.
};

// How a text's characters are written out.
struct Escapes {
  bool is_markup = false;
  std::map<char32_t, std::string> entities;  // Those that the source used.

  std::string Apply(std::string_view text) const;
};

// A text in which kMasked stands for all that the model must not translate.
struct MaskedText {
  std::string text;
  std::vector<Mask> masks;
  std::shared_ptr<const Escapes> escapes;

  // The masks in `part`, a view into `text`.
  absl::Span<const Mask> In(std::string_view part) const;

  // `part` as it comes out if it is not translated.
  std::string Copy(std::string_view part) const;
};

// Refuses malformed markup, and more than kMaxMasks.
absl::StatusOr<MaskedText> MaskText(std::string_view source,
                                    const TextRules& rules,
                                    const CallContext& call);

}  // namespace tokendrop

#endif  // TOKENDROP_TEXT_HANDLING_MASKED_TEXT_H_
