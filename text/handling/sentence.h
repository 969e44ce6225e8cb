#ifndef TOKENDROP_TEXT_HANDLING_SENTENCE_H_
#define TOKENDROP_TEXT_HANDLING_SENTENCE_H_

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "text/handling/attempts.h"

namespace tokendrop {

// One sentence's way through a model:
//
//   typed        hi %s u have <b>%d</b> msgs
//   model reads  Hi X you have 23 messages.
//   it writes    Hallo X, Sie haben 23 Nachrichten.
//   result       Hallo %s, Sie haben <b>%d</b> Nachrichten.
//
// A stand-in is how a variable keeps its identity: each has its own, so the
// model may reorder them. What follows the first answer depends on it:
//
//   searching  If it lacks something, the model is made to write that.
//   placing    The model is asked which of its words each pair belongs around.
//   in runs    If a variable or a pair is still wrong, the text between the
//              codes is translated run by run. If that fails, the source stays.
//   in halves  If the translation has lost, copied or made up words, each half
//              is translated as a sentence. That counts if neither has.
//
// The sentence only asks and takes answers, so any model can serve it. For one
// thread at a time.
class Sentence {
 public:
  struct Version {
    Pieces pieces;
    float score = 0;
  };

  // `reading` is of `core`. The outline and the rules must outlive this.
  Sentence(std::string_view core, Reading reading, const Outline& outline,
           const TextRules& rules);
  Sentence(Sentence&& other) noexcept;
  Sentence& operator=(Sentence&& other) noexcept;
  ~Sentence();

  std::string_view core() const { return core_; }
  const Outline& outline() const { return *outline_; }

  // The source of the first query.
  const std::string& text() const { return reading_.text; }

  // Takes an answer to each of the last queries, and gives the next ones. With
  // none, the sentence is finished.
  std::vector<Query> Take(std::vector<Answer> answers);

  // Of a finished sentence. There is at least one version; the best is first.
  const std::vector<Version>& versions() const { return versions_; }
  const std::vector<Warning>& warnings() const { return warnings_; }
  bool ended() const { return ended_; }

 private:
  class Progress;
  struct Halves;

  std::vector<Query> TakeForWhole(std::vector<Answer> answers);
  std::vector<Query> AskForHalves();
  std::vector<Query> TakeForHalf(std::vector<Answer> answers);
  void JoinHalves();

  std::string_view core_;
  Reading reading_;
  const Outline* outline_;
  const TextRules* rules_;
  std::unique_ptr<Progress> progress_;  // From the first answer to the last.
  std::unique_ptr<Halves> halves_;
  std::vector<Version> versions_;
  std::vector<Warning> warnings_;
  bool ended_ = true;
  bool is_half_ = false;
};

}  // namespace tokendrop

#endif  // TOKENDROP_TEXT_HANDLING_SENTENCE_H_
