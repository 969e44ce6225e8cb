#ifndef TOKENDROP_TEXT_HANDLING_DRAFT_H_
#define TOKENDROP_TEXT_HANDLING_DRAFT_H_

#include <memory>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "text/handling/sentence.h"

namespace tokendrop {

// A message that is taken apart into sentences, and put together again from
// their translations.
class Draft {
 public:
  // How much a model can read at once.
  struct Capacity {
    size_t most_bytes = 0;

    // Asked about the text of each sentence that has no more bytes, in order.
    // One that does not fit is cut in two.
    absl::FunctionRef<bool(const std::string&)> fits;
  };

  struct Version {
    Message message;
    float score = 0;  // The mean of its sentences' scores, or 0.
  };

  // `rules` must outlive the result. Refuses too many codes.
  static absl::StatusOr<Draft> Create(Message message, const TextRules& rules,
                                      const Capacity& capacity,
                                      const CallContext& call);

  // They stay where they are when this moves.
  absl::Span<Sentence> sentences() { return absl::MakeSpan(sentences_); }
  bool was_cut() const { return was_cut_; }

  // These need every sentence to be finished.
  std::vector<Version> Best(size_t count) const;  // The best is first.
  std::vector<Warning> Warnings() const;
  bool ended() const;

 private:
  absl::Status AddOutline(Outline& outline, size_t most_codes,
                          const TextRules& rules, const Capacity& capacity,
                          const CallContext& call);
  void AddPart(std::string_view part, const Outline& outline,
               const TextRules& rules, const Capacity& capacity,
               const CallContext& call);

  // With the version of each sentence that `choices` names.
  Message Join(const std::vector<size_t>& choices) const;

  std::unique_ptr<OutlinedMessage> message_;
  std::vector<Sentence> sentences_;  // By outline, and then by place.
  std::vector<Warning> warnings_;    // About the source.
  bool was_cut_ = false;
};

}  // namespace tokendrop

#endif  // TOKENDROP_TEXT_HANDLING_DRAFT_H_
