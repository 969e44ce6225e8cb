#ifndef TOKENDROP_TEXT_MESSAGE_OUTLINE_H_
#define TOKENDROP_TEXT_MESSAGE_OUTLINE_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/types/span.h"
#include "api/translator.h"
#include "text/message/message.h"

namespace re2 {
class RE2;
}

// An outline is a list of parts as one string, with the stretches of it that
// must be copied. Its translation is a list of pieces, each a stretch of that
// string or new text. So nothing can be put back but what was taken out.
//
//   parts      "See " <b> "www.a.org" </b> " now."
//   text       See ￼www.a.org￼ now.
//   codes          ^^-------^^             a kOpen, a kWord and a kClose
//   pieces     "Jetzt " [4, 19) " ansehen."
namespace tokendrop {

inline constexpr std::string_view kCodeSign = "\ufffc";

// Parts as one text, with kCodeSign for each code. They must outlive it.
class FlatParts {
 public:
  explicit FlatParts(const std::vector<Part>& parts);

  const std::string& text() const { return text_; }
  const std::vector<Part>& parts() const { return *parts_; }
  size_t StartOf(size_t part) const { return starts_[part]; }

  // The parts that start in a stretch of the text.
  absl::Span<const Part> Within(size_t begin, size_t end) const;

  // Adds the parts of a stretch to `list`. An escape that the stretch cuts goes
  // whole to where it starts.
  void CopyWhole(size_t begin, size_t end, std::vector<Part>& list) const;

  // The same, but that what it has of such an escape becomes new text.
  void Copy(size_t begin, size_t end, std::vector<Part>& list) const;

  // A stretch as it was typed, and its start as a warning would show it.
  std::string Spelling(size_t begin, size_t end) const;
  std::string Name(size_t begin, size_t end) const;

 protected:
  std::string text_;

 private:
  // Calls `visit(part, what the stretch has of it, whether it has its start)`.
  template <typename Visit>
  void ForEachIn(size_t begin, size_t end, Visit visit) const;

  const std::vector<Part>* parts_;
  std::vector<size_t> starts_;  // Of each part, and of the end.
};

struct Code {
  size_t begin = 0;
  size_t end = 0;

  // kText is for what the model reads as it is, but no repair may touch.
  Part::Kind kind = Part::kWord;

  bool in_order = false;  // Those that have it must not trade places.
  bool is_link = false;
  int pair = 0;  // The halves of a pair share it.

  // These are set only once the codes are settled for a model.
  bool counts = false;   // The model reads the outline's `count` for it.
  uint32_t partner = 0;  // The place of a pair's other half among the codes.

  bool IsVariable() const {
    return kind == Part::kWord || kind == Part::kNumber;
  }
};

struct Piece {
  size_t begin = 0;  // A stretch of the outline's text,
  size_t end = 0;
  std::string text;  // or else new text.
};

// A translation of an outline. Neighbours of one kind are joined.
class Pieces {
 public:
  void Copy(size_t begin, size_t end);
  void Write(std::string_view text);
  void Append(const Pieces& more);

  const std::vector<Piece>& list() const { return list_; }

 private:
  std::vector<Piece> list_;
};

// What is copied besides a message's own codes.
struct Protection {
  bool finds_spans = true;
  std::vector<std::shared_ptr<const re2::RE2>> keep;

  Protection() = default;
  explicit Protection(const TextOptions& options);  // Which must be valid.
};

class Outline : public FlatParts {
 public:
  using FlatParts::FlatParts;

  std::vector<Code> codes;  // In order, apart, and none empty.
  std::optional<int> count;
  bool flows = false;

  // The codes that start in `part`, a view into the text.
  absl::Span<const Code> In(std::string_view part) const;

  std::string_view Between(size_t begin, size_t end) const {
    return std::string_view(text_).substr(begin, end - begin);
  }
  std::string NameOf(const Code& code) const {
    return Name(code.begin, code.end);
  }

  // Whether `part` has a letter, or an unknown word, that is in no other code.
  bool HasWords(std::string_view part) const;

  // `part` without the blanks at its ends that are in no code.
  std::string_view Trim(std::string_view part) const;

 private:
  friend class OutlinedMessage;
};

// A message with an outline for its parts, and one for each of its branches.
class OutlinedMessage {
 public:
  // Refuses more than kMaxCodes spans.
  static absl::StatusOr<std::unique_ptr<OutlinedMessage>> Create(
      Message message, const Protection& protection, const CallContext& call);

  absl::Span<Outline> outlines() { return absl::MakeSpan(outlines_); }
  absl::Span<const Outline> outlines() const { return outlines_; }

  // The message with a translation for each outline.
  Message With(absl::Span<const Pieces> translations) const;

 private:
  void AddOutlines(const std::vector<Part>& parts, std::optional<int> count);
  std::vector<Part> Fill(absl::Span<const Pieces> translations,
                         size_t& next) const;

  Message message_;
  std::vector<Outline> outlines_;  // Each before those of its branches.
};

absl::Status TooManyCodes(size_t limit);

}  // namespace tokendrop

#endif  // TOKENDROP_TEXT_MESSAGE_OUTLINE_H_
