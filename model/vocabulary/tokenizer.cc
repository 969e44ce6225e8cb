#include "model/vocabulary/tokenizer.h"

#include <sentencepiece_model.pb.h>
#include <sentencepiece_processor.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "base/segmentation.h"
#include "base/status.h"
#include "base/unicode.h"

namespace tokendrop {
namespace {

// SentencePiece takes quadratic time over a run of characters that it does not
// know, so it gets a longer word in parts.
constexpr size_t kMaxWordBytes = 4096;

// All of `text`, or as far as the first word that must be cut.
std::string_view UpToLongWord(std::string_view text) {
  if (text.size() <= kMaxWordBytes) return text;
  size_t word = 0;
  for (std::string_view rest = text; !rest.empty();) {
    const size_t at = text.size() - rest.size();
    if (IsBlank(TakeCharacter(rest))) {
      word = text.size() - rest.size();
    } else if (at - word >= kMaxWordBytes) {
      return text.substr(0, at);
    }
  }
  return text;
}

}  // namespace

std::string NormalizeText(std::string_view text) {
  std::string result;
  bool space_due = false;
  for (const char32_t c : ToUtf32(text)) {
    if (IsInvisible(c)) continue;  // It must not part a word.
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
    std::string model, std::shared_ptr<const PieceTable> table) {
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
  tokenizer->model_ = std::move(model);
  tokenizer->table_ = std::move(table);
  const Tokenizer& made = *tokenizer;
  const bool by_table = made.table_ != nullptr;
  tokenizer->special_ = {
      .end = by_table ? made.Find(kEndPiece) : pieces.eos_id(),
      .unknown = by_table ? made.Find(kUnknownWord) : pieces.unk_id(),
      .padding = by_table ? made.Find(kPaddingPiece) : pieces.pad_id(),
      .dropped = made.Find(kDroppedPiece),
      .space = made.Find("\u2581")};
  if (made.special_.end < 0 || made.special_.unknown < 0) {
    return Invalid("the vocabulary lacks ", kEndPiece, " or ", kUnknownWord);
  }
  for (TokenId id = 0; by_table && id < made.size(); ++id) {
    const std::string& piece = made.table_->pieces()[id];
    if (!piece.empty() && LanguageTagLength(piece) == piece.size()) {
      tokenizer->language_tags_.push_back(id);
    }
  }
  if (by_table) tokenizer->ListUnusedPieces();
  return tokenizer;
}

void Tokenizer::ListUnusedPieces() {
  const sentencepiece::ModelProto& proto = word_start_->model_proto();
  const auto& symbols = proto.trainer_spec().user_defined_symbols();
  const std::set<std::string_view> listed(symbols.begin(), symbols.end());
  for (const auto& entry : proto.pieces()) {
    const std::string& piece = entry.piece();
    if (entry.type() != entry.UNUSED || Find(piece) < 0) continue;
    if (listed.contains(piece)) {
      added_.insert(piece);
      added_lengths_.insert(piece.size());
    } else {
      reserved_.push_back(Find(piece));
    }
  }
  std::ranges::sort(reserved_);
}

TokenId Tokenizer::FindReserved(std::string_view piece) const {
  const TokenId id = Find(piece);
  return std::ranges::binary_search(reserved_, id) ? id : -1;
}

int Tokenizer::size() const {
  return table_ ? static_cast<int>(table_->pieces().size())
                : word_start_->GetPieceSize();
}

std::string Tokenizer::Piece(TokenId id) const {
  return table_ ? table_->pieces()[id] : word_start_->IdToPiece(id);
}

TokenId Tokenizer::Find(std::string_view piece) const {
  if (table_) return table_->Find(piece);
  const int id = word_start_->PieceToId(piece);
  return id == word_start_->unk_id() ? -1 : id;
}

std::string_view Tokenizer::LanguageTag(std::string_view text) const {
  if (language_tags_.empty()) return {};
  text = TrimBlank(text);
  return text.substr(0, LanguageTagLength(text));
}

absl::Status Tokenizer::CheckLanguageTags(
    absl::Span<const std::string> texts) const {
  for (const std::string& text : texts) {
    const std::string_view tag = LanguageTag(text);
    if (tag.empty() || Find(tag) >= 0) continue;
    const auto spell = [this](std::string* out, TokenId id) {
      *out += Piece(id);
    };
    constexpr size_t kMostShown = 20;
    return Invalid(
        "the model has no language tag ", tag.substr(0, 40), "; it has ",
        absl::StrJoin(
            absl::MakeConstSpan(language_tags_).subspan(0, kMostShown), " ",
            spell),
        language_tags_.size() > kMostShown ? " and more" : "");
  }
  return absl::OkStatus();
}

void Tokenizer::AppendIds(const Processor& processor, std::string_view fragment,
                          std::vector<TokenId>& ids) const {
  if (!table_) {
    const std::vector<int> more = processor.EncodeAsIds(fragment);
    ids.insert(ids.end(), more.begin(), more.end());
    return;
  }
  // Characters that SentencePiece does not know come as they were written, and
  // the table may know them from the other language.
  for (const std::string& piece : processor.EncodeAsPieces(fragment)) {
    const TokenId id = Find(piece);
    const bool plain = id >= 0 && id != special_.end &&
                       id != special_.padding && id != special_.dropped;
    ids.push_back(plain ? id : special_.unknown);
  }
}

std::string_view Tokenizer::NextToken(std::string_view text) const {
  for (; !text.empty(); text.remove_prefix(1)) {
    if (text.starts_with(kUnknownWord))
      return text.substr(0, kUnknownWord.size());
    for (const size_t length : added_lengths_) {
      if (added_.contains(text.substr(0, length)))
        return text.substr(0, length);
    }
  }
  return text;
}

template <typename OnText, typename OnToken>
void Tokenizer::VisitFragments(std::string_view text, OnText on_text,
                               OnToken on_token) const {
  for (bool starts_word = true;;) {
    const std::string_view token = NextToken(text);
    const std::string_view fragment(text.begin(), token.begin());
    starts_word = starts_word || IsBlank(FirstCharacter(fragment));
    std::string_view rest = TrimBlank(fragment);
    do {
      const std::string_view part = UpToLongWord(rest);
      on_text(starts_word ? *word_start_ : *mid_word_, part);
      rest.remove_prefix(part.size());
      starts_word = false;
    } while (!rest.empty());
    if (token.empty()) return;
    on_token(token);
    text.remove_prefix(fragment.size() + token.size());
    starts_word = token != kUnknownWord;  // As transformers has it.
  }
}

std::vector<TokenId> Tokenizer::Encode(std::string_view text) const {
  std::vector<TokenId> ids;
  if (const std::string_view tag = LanguageTag(text); !tag.empty()) {
    ids.push_back(Find(tag) >= 0 ? Find(tag) : special_.unknown);
    text = TrimBlank(text).substr(tag.size());
  }
  VisitFragments(
      table_ ? std::string(text) : NormalizeText(text),
      [&](const Processor& processor, std::string_view fragment) {
        AppendIds(processor, fragment, ids);
      },
      [&](std::string_view token) {
        ids.push_back(token == kUnknownWord ? special_.unknown : Find(token));
      });
  return ids;
}

std::string Tokenizer::Decode(absl::Span<const TokenId> ids) const {
  if (!table_) {
    const std::string text = word_start_->DecodeIds({ids.begin(), ids.end()});
    // Bytes could spell a line break, which no training text has.
    const bool has_bytes =
        word_start_->model_proto().trainer_spec().byte_fallback();
    return has_bytes ? NormalizeText(text) : text;
  }
  std::vector<std::string> pieces;
  pieces.reserve(ids.size());
  for (const TokenId id : ids) pieces.push_back(Piece(id));
  // SentencePiece leaves the other language's pieces as they are spelled.
  return absl::StrReplaceAll(word_start_->DecodePieces(pieces),
                             {{"\u2581", " "}});
}

double Tokenizer::Rarity(std::string_view word) const {
  if (std::ranges::count(Encode(word), special_.unknown) > 0)
    return std::numeric_limits<double>::infinity();
  // SentencePiece numbers its pieces from the commonest.
  double rarity = 0;
  for (const int id : word_start_->EncodeAsIds(word))
    rarity += 1 + static_cast<double>(id) / word_start_->GetPieceSize();
  return rarity;
}

TextUnits Tokenizer::PieceUnits(std::string_view text) const {
  TextUnits result{.text = table_ ? std::string(TrimBlank(text))
                                  : NormalizeText(text)};
  VisitFragments(
      std::string_view(result.text).substr(LanguageTagLength(result.text)),
      [&](const Processor& processor, std::string_view fragment) {
        const auto encoded = processor.EncodeAsImmutableProto(fragment);
        for (const auto& piece : encoded.pieces()) {
          const std::string_view surface = TrimBlank(
              fragment.substr(piece.begin(), piece.end() - piece.begin()));
          if (!surface.empty()) result.Add(surface);
        }
      },
      [&](std::string_view token) { result.Add(token); });
  return result;
}

}  // namespace tokendrop
