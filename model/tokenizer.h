#ifndef TOKENDROP_MODEL_TOKENIZER_H_
#define TOKENDROP_MODEL_TOKENIZER_H_

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "core/segmentation.h"

namespace sentencepiece {
class SentencePieceProcessor;
}

namespace tokendrop {

using TokenId = int32_t;

inline constexpr std::string_view kDroppedPiece = "<dropped>";

// Ids with a role. One that the vocabulary lacks is negative.
struct SpecialIds {
  TokenId end = -1;
  TokenId unknown = -1;
  TokenId padding = -1;
  TokenId dropped = -1;
  TokenId space = -1;  // The piece that is only a word boundary.
};

// Text as vocabularies see it: composed (NFC), trimmed, with each run of blank
// characters as one space. Unlike SentencePiece's own normalisation, this keeps
// Chinese punctuation.
std::string NormalizeText(std::string_view text);

// Converts between UTF-8 text and the ids of a SentencePiece model.
// Thread-safe.
class Tokenizer {
 public:
  // `model` is the contents of a SentencePiece model file.
  static absl::StatusOr<std::shared_ptr<const Tokenizer>> Create(
      std::string model);
  ~Tokenizer();

  // The pieces of `text`, with no end token. "<unk>" becomes the unknown id;
  // every other tag is ordinary text.
  std::vector<TokenId> Encode(std::string_view text) const;

  std::string Decode(absl::Span<const TokenId> ids) const;

  // The normalised `text`, with its pieces as units.
  TextUnits PieceUnits(std::string_view text) const;

  int size() const;
  const SpecialIds& special() const { return special_; }
  const std::string& model() const { return model_; }

 private:
  using Processor = sentencepiece::SentencePieceProcessor;

  Tokenizer();

  // Calls `on_text(processor, fragment)` and `on_unknown(marker)` in order.
  template <typename OnText, typename OnUnknown>
  void VisitFragments(std::string_view text, OnText on_text,
                      OnUnknown on_unknown) const;

  std::string model_;
  std::unique_ptr<Processor> word_start_;  // Puts a word boundary in front.
  std::unique_ptr<Processor> mid_word_;    // Does not.
  SpecialIds special_;
};

// The two are one object when the vocabulary is joint.
struct Vocabularies {
  std::shared_ptr<const Tokenizer> source;
  std::shared_ptr<const Tokenizer> target;
};

}  // namespace tokendrop

#endif  // TOKENDROP_MODEL_TOKENIZER_H_
