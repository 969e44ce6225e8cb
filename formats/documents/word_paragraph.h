#ifndef TOKENDROP_FORMATS_DOCUMENTS_WORD_PARAGRAPH_H_
#define TOKENDROP_FORMATS_DOCUMENTS_WORD_PARAGRAPH_H_

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "formats/xml_file.h"
#include "text/message/message.h"

namespace tokendrop {

// An XML file of a DOCX. Its root tells the prefix of Word's own names.
struct WordXml {
  XmlFile file;
  std::string prefix;  // With its colon.

  // Without the prefix. Empty if the element is not one of Word's.
  std::string_view Name(size_t element) const;

  std::string_view Attribute(size_t element, std::string_view name) const;
};

// A paragraph is a flat list of runs, each with all of its formatting. Word
// also starts a run wherever someone once typed or checked the spelling. Here
// runs that look alike are joined, the plainest look is that of the text, and
// each other look is a pair of codes.
//
//   runs      "Pa" "y by " bold:"Fri" bold:"day" "." superscript:"2"
//   message   "Pay by " <1> "Friday" </1> "." {attached 2}
//
// The file must outlive it.
class WordParagraph {
 public:
  // Gives the XML to write for a view into the file, which may hold paragraphs
  // of its own, as a text box does.
  using Copy = std::function<std::string(std::string_view)>;

  // Leaves what is to be translated in `message`.
  static absl::StatusOr<WordParagraph> Read(const WordXml& xml, size_t element,
                                            Message& message);

  // The runs and all between them.
  std::string_view content() const { return content_; }

  // A run's look is written anew for each part, and the longest has this size.
  size_t longest_look() const { return longest_look_; }

  // The new content. Null if the links of `translation` do not nest.
  std::optional<std::string> Write(const Message& translation,
                                   const Copy& copy) const;

  // An element, or the start or end of one, that is written as it was.
  struct Atom {
    std::string_view look;  // Its run's first tag and properties, if any.
    std::string_view xml;
  };

  // What a code stands for.
  struct Meaning {
    std::vector<Atom> atoms;
    std::vector<Atom> closing;  // Of a pair that is more than a look.
    std::string_view look;      // Of the text inside a pair.
  };

 private:
  friend class WordMessageMaker;

  std::string_view prefix_;
  std::string_view content_;
  size_t longest_look_ = 0;
  std::vector<Meaning> meanings_;  // By id. The first is the paragraph's own.
};

}  // namespace tokendrop

#endif  // TOKENDROP_FORMATS_DOCUMENTS_WORD_PARAGRAPH_H_
