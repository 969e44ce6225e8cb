#include "model/tokenizer.h"

#include <sentencepiece_processor.h>

#include <utility>

#include "core/status.h"
#include "core/translator.h"
#include "core/unicode.h"

namespace tokendrop {

std::string NormalizeText(std::string_view text) {
  std::string result;
  bool space_due = false;
  for (const char32_t c : ToUtf32(text)) {
    // These have no width, so they must not part a word.
    if (std::u32string_view(U"\u00ad\u200b\u200e\u200f\u2060\ufeff").find(c) !=
        std::u32string_view::npos) {
      continue;
    }
    if (IsBlank(c)) {
      space_due = !result.empty();
      continue;
    }
    if (std::exchange(space_due, false)) result += ' ';
    // SentencePiece would take its own mark for a space.
    AppendUtf8(c == U'\u2581' ? U'_' : c, result);
  }
  return Compose(result);
}

Tokenizer::Tokenizer()
    : word_start_(std::make_unique<Processor>()),
      mid_word_(std::make_unique<Processor>()) {}

Tokenizer::~Tokenizer() = default;

absl::StatusOr<std::shared_ptr<const Tokenizer>> Tokenizer::Create(
    std::string model) {
  // `normalizer_spec { add_dummy_prefix: false }` in wire format. Appended to a
  // message, it overrides that one field.
  const std::string no_boundary("\x1a\x02\x18\x00", 4);
  std::shared_ptr<Tokenizer> tokenizer(new Tokenizer);
  Processor& pieces = *tokenizer->word_start_;
  if (!pieces.LoadFromSerializedProto(model).ok() ||
      !tokenizer->mid_word_->LoadFromSerializedProto(model + no_boundary)
           .ok()) {
    return Invalid("damaged, or not a SentencePiece model");
  }
  if (pieces.eos_id() < 0) return Invalid("the vocabulary has no end token");
  const auto find = [&](std::string_view piece) {
    const int id = pieces.PieceToId(piece);
    return id == pieces.unk_id() ? -1 : id;
  };
  tokenizer->special_ = {.end = pieces.eos_id(),
                         .unknown = pieces.unk_id(),
                         .padding = pieces.pad_id(),
                         .dropped = find(kDroppedPiece),
                         .space = find("\u2581")};
  tokenizer->model_ = std::move(model);
  return tokenizer;
}

int Tokenizer::size() const { return word_start_->GetPieceSize(); }

template <typename OnText, typename OnUnknown>
void Tokenizer::VisitFragments(std::string_view text, OnText on_text,
                               OnUnknown on_unknown) const {
  for (bool first = true;; first = false) {
    const size_t unknown = text.find(kUnknownWord);
    const std::string_view fragment = text.substr(0, unknown);
    on_text(first || fragment.starts_with(' ') ? *word_start_ : *mid_word_,
            TrimBlank(fragment));
    if (unknown == std::string_view::npos) return;
    on_unknown(text.substr(unknown, kUnknownWord.size()));
    text.remove_prefix(unknown + kUnknownWord.size());
  }
}

std::vector<TokenId> Tokenizer::Encode(std::string_view text) const {
  std::vector<TokenId> ids;
  VisitFragments(
      NormalizeText(text),
      [&](const Processor& processor, std::string_view fragment) {
        const std::vector<int> more = processor.EncodeAsIds(fragment);
        ids.insert(ids.end(), more.begin(), more.end());
      },
      [&](std::string_view) { ids.push_back(special_.unknown); });
  return ids;
}

std::string Tokenizer::Decode(absl::Span<const TokenId> ids) const {
  return word_start_->DecodeIds({ids.begin(), ids.end()});
}

TextUnits Tokenizer::PieceUnits(std::string_view text) const {
  TextUnits result{.text = NormalizeText(text)};
  VisitFragments(
      result.text,
      [&](const Processor& processor, std::string_view fragment) {
        const auto encoded = processor.EncodeAsImmutableProto(fragment);
        for (const auto& piece : encoded.pieces()) {
          const std::string_view surface = TrimBlank(
              fragment.substr(piece.begin(), piece.end() - piece.begin()));
          if (!surface.empty()) result.Add(surface);
        }
      },
      [&](std::string_view marker) { result.Add(marker); });
  return result;
}

}  // namespace tokendrop
