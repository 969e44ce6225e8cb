#include "model/huggingface/unigram_tokenizer.h"

#include <sentencepiece_model.pb.h>

#include <set>
#include <utility>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "core/json_fields.h"
#include "core/os/files.h"

namespace tokendrop {
namespace {

using sentencepiece::ModelProto;
using Piece = ModelProto::SentencePiece;

// SentencePiece itself strips spaces and folds their runs.
absl::Status ReadNormalizer(const Json& json, ModelProto& model) {
  if (json.is_null()) return absl::OkStatus();
  JsonFields fields(json);
  const auto type = fields.ReadOr<std::string>("type", "");
  if (type == "Sequence") {
    for (const Json& part : fields.Get("normalizers"))
      TD_RETURN_IF_ERROR(ReadNormalizer(part, model));
  } else if (type == "Precompiled") {
    if (!absl::Base64Unescape(
            fields.ReadOr<std::string>("precompiled_charsmap", ""),
            model.mutable_normalizer_spec()->mutable_precompiled_charsmap())) {
      return Invalid("its normalizer is damaged");
    }
  } else if (type != "Strip" &&
             (type != "Replace" ||
              fields.Get("pattern") != Json{{"Regex", " {2,}"}})) {
    return Invalid("its normalizer '", type.substr(0, 40),
                   "' is not supported");
  }
  return fields.status();
}

absl::StatusOr<ModelProto> FromJson(const Json& json) {
  JsonFields fields(json);
  JsonFields unigram(fields.Get("model"));
  const int unknown = unigram.ReadOr("unk_id", -1);
  const bool has_bytes = unigram.ReadOr("byte_fallback", false);
  const Json& entries = unigram.Get("vocab");
  if (!entries.is_array()) return Invalid("its model is not a unigram model");
  std::set<std::string> special;
  for (const Json& token : fields.Get("added_tokens")) {
    JsonFields added(token);
    if (added.ReadOr("special", false))
      special.insert(added.ReadOr<std::string>("content", ""));
  }
  ModelProto model;
  model.mutable_trainer_spec()->set_byte_fallback(has_bytes);
  for (const Json& entry : entries) {
    if (!entry.is_array() || entry.size() != 2 || !entry[0].is_string() ||
        !entry[1].is_number())
      return Invalid("piece ", model.pieces_size(), " is damaged");
    Piece& piece = *model.add_pieces();
    piece.set_piece(entry[0].get<std::string>());
    piece.set_score(entry[1].get<float>());
    const std::string& text = piece.piece();
    if (has_bytes && text.size() == 6 && text.starts_with("<0x"))
      piece.set_type(Piece::BYTE);
    if (special.contains(text)) piece.set_type(Piece::CONTROL);
    if (model.pieces_size() - 1 == unknown) piece.set_type(Piece::UNKNOWN);
  }
  while (!model.pieces().empty() &&
         model.pieces().rbegin()->type() == Piece::CONTROL)
    model.mutable_pieces()->RemoveLast();
  TD_RETURN_IF_ERROR(ReadNormalizer(fields.Get("normalizer"), model));
  TD_RETURN_IF_ERROR(fields.status());
  TD_RETURN_IF_ERROR(unigram.status());
  return model;
}

absl::Status CheckAddedTokens(const Json& json, int pieces) {
  JsonFields whole(json);
  for (const Json& token : whole.Get("added_tokens")) {
    JsonFields fields(token);
    const auto text = fields.ReadOr<std::string>("content", "");
    if (fields.ReadOr("id", 0) >= pieces && !fields.ReadOr("special", false) &&
        !absl::StrContains(text, "<extra_id_")) {
      return Invalid("the added token '", text.substr(0, 40),
                     "' is not supported; run this model with --command");
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::shared_ptr<const Tokenizer>> OpenUnigramTokenizer(
    const std::string& folder) {
  const std::string json_path = JoinPath(folder, "tokenizer.json");
  std::string path = JoinPath(folder, "spiece.model");
  Json json;
  if (PathExists(json_path)) {
    TD_ASSIGN_OR_RETURN(const std::string text, ReadFile(json_path));
    TD_ASSIGN_OR_RETURN(json, About(json_path, ParseJson(text)));
  }
  ModelProto model;
  if (PathExists(path)) {
    TD_ASSIGN_OR_RETURN(const std::string bytes, ReadFile(path));
    if (!model.ParseFromString(bytes))
      return Invalid(path, ": damaged, or not a SentencePiece model");
  } else if (PathExists(json_path)) {
    path = json_path;
    TD_ASSIGN_OR_RETURN(model, About(path, FromJson(json)));
  } else {
    return absl::NotFoundError(folder +
                               " has neither spiece.model nor tokenizer.json");
  }
  TD_RETURN_IF_ERROR(
      About(json_path, CheckAddedTokens(json, model.pieces_size())));

  // With a table of ids, only the model's own normalisation applies.
  std::vector<std::string> pieces;
  for (const Piece& piece : model.pieces()) pieces.push_back(piece.piece());
  TD_ASSIGN_OR_RETURN(
      auto table, About(path, PieceTable::Parse(PieceTable::Format(pieces))));
  return About(path,
               Tokenizer::Create(model.SerializeAsString(), std::move(table)));
}

}  // namespace tokendrop
