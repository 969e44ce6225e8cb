#ifndef TOKENDROP_CORE_TEXT_HANDLING_SENTENCE_H_
#define TOKENDROP_CORE_TEXT_HANDLING_SENTENCE_H_

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/types/span.h"
#include "core/text/handling/masked_text.h"
#include "core/text/handling/placement.h"
#include "core/text/handling/repairs.h"

namespace tokendrop {

// A part with more masks than this is to be cut.
inline constexpr size_t kMostMasksInASentence = 200;

// One sentence as the model sees it, and the way back from its translation.
class Sentence {
 public:
  // `core` is from CoreOf.
  Sentence(std::string_view core, const MaskedText& masked,
           const TextRules& rules);

  const std::string& text() const { return text_; }

  // The words inside pairs of tags, which are also translated on their own.
  const std::vector<std::string>& phrases() const { return phrases_; }

  // Whether Restore would leave any translation as it is.
  bool IsPlain() const;

  // All that a translation must hold, in the source's order. Empty if
  // `translation` holds it.
  std::vector<std::string> Demands(std::string_view translation) const;

  // For a second search: the text with the glossary's own words in it.
  const std::string& text_with_terms() const { return with_terms_; }

  // Whatever `translation` is, the result has each span, tag and term.
  std::string Restore(std::string_view translation,
                      absl::Span<const std::string> phrases) const;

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

  std::vector<Piece> PiecesOf(std::string_view translation) const;
  void PutInSpans(std::vector<Piece>& pieces) const;

  std::string text_;
  std::string with_terms_;
  std::vector<std::string> phrases_;
  std::vector<StandIn> stand_ins_;
  std::vector<RequiredTerm> terms_;
  std::vector<Mark> marks_;
  Repairs repairs_;
  bool mends_numbers_ = false;
  std::shared_ptr<const Escapes> escapes_;
};

}  // namespace tokendrop

#endif  // TOKENDROP_CORE_TEXT_HANDLING_SENTENCE_H_
