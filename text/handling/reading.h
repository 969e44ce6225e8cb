#ifndef TOKENDROP_TEXT_HANDLING_READING_H_
#define TOKENDROP_TEXT_HANDLING_READING_H_

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "text/handling/repairs.h"
#include "text/handling/rules.h"

namespace tokendrop {

// A sentence as the model reads it: repaired, with a stand-in for each
// variable, and with no other code.
struct Reading {
  // Where a code was. For a variable, that is its stand-in.
  struct Anchor {
    const Code* code = nullptr;
    size_t begin = 0;
    size_t end = 0;
  };

  // The words that a glossary translates as `target`.
  struct TermUse {
    size_t begin = 0;
    size_t end = 0;
    std::string_view target;
    bool is_stand_in = false;  // As the model cannot write the target.
  };

  std::string text;
  std::vector<Anchor> anchors;
  std::vector<TermUse> terms;
  const Code* access_key = nullptr;
  Repairs repairs;
  Edges edges;
  Quoting quoting = Quoting::kProse;

  template <typename Stretch>
  std::string_view Of(const Stretch& stretch) const {
    return std::string_view(text).substr(stretch.begin,
                                         stretch.end - stretch.begin);
  }
};

// `core` is from CoreOf. Null if it has more codes than a sentence may.
std::optional<Reading> ReadSentence(std::string_view core, Edges edges,
                                    const Outline& outline,
                                    const TextRules& rules);

// Hands out words and numbers that a translation of `text` would not hold by
// itself, each once. `text` must outlive it.
class StandIns {
 public:
  StandIns(std::string_view text, const TextRules& rules);

  // Each is empty if none is left.
  std::string TakeWord() { return Take(words_); }
  std::string TakeNumber() { return Take(numbers_); }

  // Whether `number` was still free.
  bool Take(int number);

 private:
  std::string Take(std::string_view& left);

  std::string_view text_;
  const TextRules* rules_;
  std::vector<std::string_view> tokens_;
  std::string_view words_;
  std::string_view numbers_;
  std::string taken_;
};

}  // namespace tokendrop

#endif  // TOKENDROP_TEXT_HANDLING_READING_H_
