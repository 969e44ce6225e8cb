#ifndef TOKENDROP_TEXT_HANDLING_SENTENCE_H_
#define TOKENDROP_TEXT_HANDLING_SENTENCE_H_

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/types/span.h"
#include "text/handling/masked_text.h"
#include "text/handling/placement.h"
#include "text/handling/repairs.h"

namespace tokendrop {

// A part with more masks than this is to be cut.
inline constexpr size_t kMostMasksInASentence = 200;

// One sentence as the model sees it, and the way back from its translation.
class Sentence {
 public:
  // The words inside a pair of tags. To find them in the translation, they are
  // translated alone, and the translation is scored without them.
  struct Phrase {
    std::string words;
    std::string sentence_without;
    size_t at = 0;
  };

  // `core` is from CoreOf. It is not whole if it was cut for its length.
  Sentence(std::string_view core, bool is_whole, const MaskedText& masked,
           const TextRules& rules);

  const std::string& text() const { return text_; }

  const std::vector<Phrase>& phrases() const { return phrases_; }

  // Whether any translation would do, and Restore would leave it as it is.
  bool IsPlain() const;

  // All that a translation must hold, in the source's order. Empty if
  // `translation` holds it.
  std::vector<std::string> Demands(std::string_view translation) const;

  // For a second search: the text with the glossary's own words in it.
  const std::string& text_with_terms() const { return with_terms_; }

  // Whatever `translation` is, the result has each span, tag and term. No
  // number is put in or changed: which one the model meant by another is never
  // certain. `phrases` has the translation of each Phrase. `reliance` is empty,
  // or has for each Phrase the Piece::reliance of each token of `translation`.
  std::string Restore(std::string_view translation,
                      absl::Span<const std::string> phrases,
                      absl::Span<const std::vector<float>> reliance) const;

  // The spans and terms whose place in `translation` Restore can only guess. A
  // search that `was_forced` to meet the Demands may have kept a wrong number
  // beside the right one, so any new number is then in doubt too.
  std::vector<Warning> Doubts(std::string_view translation,
                              bool was_forced) const;

 private:
  class Builder;

  struct StandIn {
    std::string word;  // Empty if none was left, and the model saw nothing.
    std::string text;
    size_t at = 0;  // In `text_`.
  };
  struct RequiredTerm {
    std::string text;
    size_t at = 0;
  };

  std::vector<Piece> PiecesOf(
      std::string_view translation,
      absl::Span<const std::vector<float>> reliance) const;
  void PutInSpans(std::vector<Piece>& pieces) const;

  std::string text_;
  std::string with_terms_;
  std::vector<Phrase> phrases_;
  std::vector<StandIn> stand_ins_;
  std::vector<RequiredTerm> terms_;
  std::vector<Mark> marks_;
  Repairs repairs_;
  std::string language_;
  bool checks_numbers_ = false;
  std::shared_ptr<const Escapes> escapes_;
};

}  // namespace tokendrop

#endif  // TOKENDROP_TEXT_HANDLING_SENTENCE_H_
