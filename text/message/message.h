#ifndef TOKENDROP_TEXT_MESSAGE_MESSAGE_H_
#define TOKENDROP_TEXT_MESSAGE_MESSAGE_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

// A message is a text whose syntax has been parsed: a list of typed parts.
//
//   typed      Save &lt;b&gt;%d%%&lt;/b&gt;      as XML, printf and HTML
//
//   kind       text     spelling
//   kText      "Save "
//   kOpen      "<b>"    "&lt;b&gt;"
//   kNumber    "%d"     "%d"
//   kText      "%"      "%%"
//   kClose     "</b>"   "&lt;/b&gt;"
//
// Each part that is not text is a code. A translation has the same codes, and
// new text between them. So writing it is the same in every syntax: what was
// typed keeps its spelling, and new text is escaped.
namespace tokendrop {

// A message may have several. They nest in this order, the outermost first.
enum class Syntax : uint8_t {
  kXml,    // Well-formed content, with CDATA and XLIFF's empty codes.
  kXliff,  // The same, where <ph>, <bpt> and their kin hold native code.

  kPrintf,         // Conversions that have moved are numbered: "%2$d".
  kPrintfInOrder,  // They cannot be, as in Python.
  kBraces,         // Python's str.format.
  kIcu,            // MessageFormat.
  kMaybeIcu,  // Only if it has a plural or a select, and none of the above.

  kHtml,       // As a browser reads it. It implies kFlowing, but under kLines.
  kMaybeHtml,  // Only if it has a tag or an entity of HTML. It implies nothing.

  // Without one of these, a line's end and a tab are hard breaks.
  kFlowing,  // They are spaces, which a translation need not keep.
  kLines,    // A line's end is a kLineBreak.

  kAccessKeys,  // The one "&" or "_" of a label such as "Pre&view".
};

struct Branch;

struct Part {
  enum Kind : uint8_t {
    kText,

    // Variables. The model reads a word or a number in their place, and may
    // move them.
    kWord,
    kNumber,

    // Lone codes. The sentence is whole without them.
    kMark,      // It shows nothing, and may stand inside a word: a bookmark.
    kSign,      // It shows something, and parts two words: an emoji.
    kOpaque,    // A kWord if it stands where a word would, and else a kMark.
    kAttached,  // It belongs to the word before it: an exponent, a footnote.

    // A pair, by its `id`. One whose halves lie in different sentences, or that
    // overlaps another, is two lone codes.
    kOpen,
    kClose,

    kSpace,      // It takes the place of a space.
    kLineBreak,  // A kSpace if the sentence plainly goes on, and else a kBreak.
    kBreak,      // No sentence goes on across it, and nothing moves across it.

    kAccessKey,  // It marks the letter after it.
  };

  // Whether a program fills a variable in by its place among its kind.
  enum Order : uint8_t { kFree, kNumberedIfMoved, kFixed };

  Kind kind = kText;

  // What a reader sees of text. For a code, what a warning calls it.
  std::string text;

  // As it was typed. For text, empty means that it was typed as it reads.
  std::string spelling;

  // Of a code. Only the halves of a pair share one. Not negative.
  int id = 0;

  Order order = kFree;
  bool is_link = false;  // Of a kOpen. Links side by side are labels.
  bool is_new = false;   // Text of a translation, which is still to be escaped.

  // What is translated inside a code, and written after its spelling: the
  // branches of a choice, or the attributes of a tag.
  std::vector<Branch> branches;

  bool operator==(const Part&) const = default;
};

struct Branch {
  enum Kind : uint8_t { kSelect, kPlural, kQuoted, kUnquoted };

  Kind kind = kSelect;
  std::string lead;  // As typed, such as " one {".
  std::vector<Part> parts;
  std::string tail;
  std::optional<int> count;  // As in a Message.

  bool operator==(const Branch&) const = default;
};

struct Message {
  // A syntax that was parsed, with the characters that it spelt as entities.
  struct Layer {
    Syntax syntax = Syntax::kXml;
    std::map<char32_t, std::string> entities;

    bool operator==(const Layer&) const = default;
  };

  std::vector<Part> parts;

  // For a plural form: the number that the model reads in the place of the
  // variable that counts.
  std::optional<int> count;

  // The parsers set the rest.
  std::vector<Layer> layers;
  bool flows = false;
  std::string as_typed;  // Only if the parts of a choice were rearranged.

  bool operator==(const Message&) const = default;
};

// The most codes and entities in a text that is translated at once.
inline constexpr size_t kMaxCodes = 200'000;

struct ParseOptions {
  std::vector<Syntax> syntaxes;  // In any order.

  // A plural gets a branch for each category of this language. May be empty.
  std::string target_language;

  size_t most_codes = kMaxCodes;

  // Without it, the parts stand as they were typed, which a model reads badly.
  bool rearranges_choices = true;
};

// Takes linear time. `text` must be UTF-8. Refuses malformed XML, malformed
// kIcu, and too many codes. Placeholders of no given syntax, addresses and the
// like stay text here: Outline finds them.
absl::StatusOr<Message> ParseMessage(std::string_view text,
                                     const ParseOptions& options);

// The same for the text of a message that a format has made by itself. Its
// codes stay, unless one lies inside a new code and so joins its spelling.
absl::StatusOr<Message> ParseInside(Message message,
                                    const ParseOptions& options);

// Gives back byte for byte a message that has no new text. `escape` is for a
// format's own syntax, and gets new text after all others have escaped it.
std::string WriteMessage(
    const Message& message,
    const std::function<std::string(std::string_view)>& escape = {});

// `part` as it was typed, with its branches.
std::string Typed(const Part& part);

bool HasNewText(const std::vector<Part>& parts);

}  // namespace tokendrop

#endif  // TOKENDROP_TEXT_MESSAGE_MESSAGE_H_
