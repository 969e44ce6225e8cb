#include "model/huggingface/tokenizer/added_tokens.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "base/status.h"

namespace tokendrop {
namespace {

using nlohmann::json;
using Piece = sentencepiece::ModelProto::SentencePiece;

constexpr int kMostAdded = 100'000;

// In the order of their ids.
constexpr std::string_view kM2m100Languages =
    "af am ar ast az ba be bg bn br bs ca ceb cs cy da de el en es et fa ff "
    "fi fr fy ga gd gl gu ha he hi hr ht hu hy id ig ilo is it ja jv ka kk "
    "km kn ko lb lg ln lo lt lv mg mk ml mn mr ms my ne nl no ns oc or pa "
    "pl ps pt ro ru sd si sk sl so sq sr ss su sv sw ta th tl tn tr uk ur "
    "uz vi wo xh yi yo zh zu";
constexpr std::string_view kWmt21Languages = "en ha is ja cs ru zh de";

}  // namespace

std::string LanguageOfPiece(std::string_view piece) {
  const auto is_code = [](std::string_view text) {
    return std::ranges::all_of(text, absl::ascii_islower);
  };
  if (piece.size() > 4 && piece.starts_with("__") && piece.ends_with("__") &&
      is_code(piece.substr(2, piece.size() - 4)))
    return std::string(piece.substr(2, piece.size() - 4));
  const bool has_script = piece.size() == 8 && is_code(piece.substr(0, 3)) &&
                          piece[3] == '_' && absl::ascii_isupper(piece[4]) &&
                          is_code(piece.substr(5));
  return has_script ? std::string(piece) : "";
}

absl::Status AddedTokens::ReadTokenizer(const json& file) {
  for (const json& token : file.at("added_tokens"))
    Add(token.at("id").get<int>(), token);
  return absl::OkStatus();
}

absl::Status AddedTokens::ReadIds(const json& file) {
  for (const auto& [text, id] : file.items()) by_id_[id.get<int>()] = text;
  return absl::OkStatus();
}

absl::Status AddedTokens::ReadConfig(const json& file) {
  if (file.value("legacy_behaviour", false))
    return Invalid(
        "legacy_behaviour is not supported; run this model with a `command`");
  is_wmt21_ = is_wmt21_ || file.value("language_codes", "") == "wmt21";
  if (file.contains("added_tokens_decoder")) {
    for (const auto& [id, token] : file["added_tokens_decoder"].items())
      Add(json::parse(id).get<int>(), token);
  }
  for (const char* key :
       {"additional_special_tokens", "extra_special_tokens"}) {
    if (!file.contains(key)) continue;
    for (const json& token : file[key]) {
      const auto text =
          (token.is_string() ? token : token.at("content")).get<std::string>();
      if (special_.insert(text).second) listed_.push_back(text);
    }
  }
  return absl::OkStatus();
}

void AddedTokens::AddM2mLanguages(int first) {
  for (const std::string_view code :
       absl::StrSplit(is_wmt21_ ? kWmt21Languages : kM2m100Languages, ' '))
    by_id_[first++] = absl::StrCat("__", code, "__");
}

absl::Status AddedTokens::AddTo(std::vector<std::string>& pieces,
                                sentencepiece::ModelProto& model) const {
  const auto mark = [&](Piece& piece) {
    piece.set_type(Piece::UNUSED);
    if (!IsReserved(piece.piece()))
      model.mutable_trainer_spec()->add_user_defined_symbols(piece.piece());
  };
  const int first = static_cast<int>(pieces.size());
  std::set<std::string> known;  // Pieces that were added as tokens too.
  std::vector<std::string> added;
  for (const auto& [id, text] : by_id_) {
    if (id >= first + kMostAdded)
      return Invalid("it has more than ", kMostAdded, " added tokens");
    if (id >= first) {
      while (first + std::ssize(added) < id)
        added.push_back(absl::StrCat("<extra_id_unused_", added.size(), ">"));
      added.push_back(text);
    } else {
      known.insert(text);
    }
  }
  for (Piece& piece : *model.mutable_pieces()) {
    const std::string& text = piece.piece();
    const bool has_role = text == "<s>" || text == "</s>" || text == "<pad>" ||
                          piece.type() == Piece::UNKNOWN;
    if (!has_role && known.contains(text)) mark(piece);
  }
  // The oldest folders number their languages only by the order of a list.
  if (added.empty()) added = listed_;
  while (!added.empty() && IsReserved(added.back()) &&
         LanguageOfPiece(added.back()).empty())
    added.pop_back();
  for (const std::string& text : added) {
    Piece& piece = *model.add_pieces();
    piece.set_piece(pieces.emplace_back(text));
    mark(piece);
  }
  return absl::OkStatus();
}

void AddedTokens::Add(int id, const json& token) {
  token.at("content").get_to(by_id_[id]);
  if (token.value("special", false)) special_.insert(by_id_[id]);
}

bool AddedTokens::IsReserved(const std::string& text) const {
  return special_.contains(text) || absl::StrContains(text, "<extra_id_") ||
         !LanguageOfPiece(text).empty();
}

}  // namespace tokendrop
