#ifndef TOKENDROP_FORMATS_DOCUMENTS_WORD_RUNS_H_
#define TOKENDROP_FORMATS_DOCUMENTS_WORD_RUNS_H_

#include <string>
#include <utility>
#include <vector>

#include "formats/documents/word_paragraph.h"

namespace tokendrop {

// Something in a paragraph: the text of a run, a tab, a whole field, or the
// start or end of a link.
struct WordItem {
  Part::Kind kind = Part::kText;
  std::vector<WordParagraph::Atom> atoms;
  std::string text;  // What it shows.

  // Of text: the length and the hash of those properties of its run that a
  // reader can see.
  std::pair<size_t, size_t> properties;

  bool is_link = false;

  // While fields are put together.
  enum Field : uint8_t { kNone, kBegin, kInstruction, kSeparate, kEnd };
  Field field = kNone;
};

// The items of a paragraph, whose pairs nest. Refuses over kMaxCodes of them.
absl::StatusOr<std::vector<WordItem>> ReadWordItems(const WordXml& xml,
                                                    size_t paragraph);

}  // namespace tokendrop

#endif  // TOKENDROP_FORMATS_DOCUMENTS_WORD_RUNS_H_
