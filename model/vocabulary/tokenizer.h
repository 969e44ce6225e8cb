#ifndef TOKENDROP_MODEL_VOCABULARY_TOKENIZER_H_
#define TOKENDROP_MODEL_VOCABULARY_TOKENIZER_H_

#include <array>
#include <functional>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "base/segmentation.h"
#include "model/vocabulary/piece_table.h"

namespace sentencepiece {
class SentencePieceProcessor;
}

namespace tokendrop {

inline constexpr std::string_view kEndPiece = "</s>";
inline constexpr std::string_view kPaddingPiece = "<pad>";
inline constexpr std::string_view kDroppedPiece = "<dropped>";

// Ids with a role. One that the vocabulary lacks is negative.
struct SpecialIds {
  TokenId end = -1;
  TokenId unknown = -1;
  TokenId padding = -1;
  TokenId dropped = -1;
  TokenId space = -1;  // The piece that is only a word boundary.

  // Those that no translation may hold.
  std::array<TokenId, 3> Banned() const { return {padding, unknown, dropped}; }
};

// Text as vocabularies see it: composed (NFC), trimmed, with each run of blank
// characters as one space. Unlike SentencePiece's own normalisation, this keeps
// Chinese punctuation.
std::string NormalizeText(std::string_view text);

// Converts between UTF-8 text and the ids of a SentencePiece model, or those of
// a PieceTable. Thread-safe.
class Tokenizer {
 public:
  // `model` is the contents of a SentencePiece model file. With a `table`, text
  // is taken as transformers' MarianTokenizer takes it: normalised by `model`
  // alone, and with a leading language tag as one token.
  //
  // SentencePiece never gives a piece of type UNUSED. Those that `model` lists
  // as user-defined symbols are transformers' added tokens: they are cut out of
  // the text first. The others are reserved, and stand for no text.
  static absl::StatusOr<std::shared_ptr<const Tokenizer>> Create(
      std::string model, std::shared_ptr<const PieceTable> table = nullptr);
  ~Tokenizer();

  // The pieces of `text`, with no end token. "<unk>" becomes the unknown id;
  // every other tag but a LanguageTag is ordinary text.
  std::vector<TokenId> Encode(std::string_view text) const;

  std::string Decode(absl::Span<const TokenId> ids) const;

  // How unusual `word` is: the number of its pieces, and a little more the
  // rarer they are. Infinite if one is unknown.
  double Rarity(std::string_view word) const;

  // The normalised `text`, with its pieces as units, but for a language tag.
  TextUnits PieceUnits(std::string_view text) const;

  // The tag such as ">>ron<<" that `text` starts with. Empty if there is none,
  // or if the vocabulary has no tags.
  std::string_view LanguageTag(std::string_view text) const;

  // Refuses a text whose LanguageTag is not one of the vocabulary's.
  absl::Status CheckLanguageTags(absl::Span<const std::string> texts) const;

  // Sorted.
  const std::vector<TokenId>& language_tags() const { return language_tags_; }

  // Pieces that stand for no text, such as NLLB's "deu_Latn". Sorted.
  const std::vector<TokenId>& reserved() const { return reserved_; }
  TokenId FindReserved(std::string_view piece) const;  // Or negative.

  std::string Piece(TokenId id) const;
  int size() const;
  const SpecialIds& special() const { return special_; }
  const std::string& model() const { return model_; }
  const PieceTable* table() const { return table_.get(); }  // May be null.

 private:
  using Processor = sentencepiece::SentencePieceProcessor;

  Tokenizer();

  // Negative if there is no such piece.
  TokenId Find(std::string_view piece) const;

  void AppendIds(const Processor& processor, std::string_view fragment,
                 std::vector<TokenId>& ids) const;

  void ListUnusedPieces();

  // The first "<unk>" or added token in `text`, or else its empty end.
  std::string_view NextToken(std::string_view text) const;

  // Calls `on_text(processor, fragment)` and `on_token(token)` in order.
  template <typename OnText, typename OnToken>
  void VisitFragments(std::string_view text, OnText on_text,
                      OnToken on_token) const;

  std::string model_;
  std::shared_ptr<const PieceTable> table_;
  std::unique_ptr<Processor> word_start_;  // Puts a word boundary in front.
  std::unique_ptr<Processor> mid_word_;    // Does not.
  SpecialIds special_;
  std::vector<TokenId> language_tags_;
  std::vector<TokenId> reserved_;
  std::set<std::string, std::less<>> added_;
  std::set<size_t, std::greater<>> added_lengths_;
};

// The two may be one object.
struct Vocabularies {
  std::shared_ptr<const Tokenizer> source;
  std::shared_ptr<const Tokenizer> target;
};

}  // namespace tokendrop

#endif  // TOKENDROP_MODEL_VOCABULARY_TOKENIZER_H_
