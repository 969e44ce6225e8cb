#include "model/huggingface/tokenizer/tokenizer_json.h"

#include <map>
#include <nlohmann/json.hpp>
#include <set>
#include <string>

#include "absl/strings/escaping.h"
#include "base/status.h"

namespace tokendrop {
namespace {

using nlohmann::json;
using sentencepiece::ModelProto;
using Piece = ModelProto::SentencePiece;

// SentencePiece itself strips spaces and folds their runs.
absl::Status ReadNormalizer(const json& step, ModelProto& model) {
  const auto type = step.at("type").get<std::string>();
  if (type == "Precompiled") {
    if (!absl::Base64Unescape(
            step.at("precompiled_charsmap").get<std::string>(),
            model.mutable_normalizer_spec()->mutable_precompiled_charsmap())) {
      return Invalid("its normalizer is damaged");
    }
  } else if (type != "Strip" &&
             (type != "Replace" ||
              step.at("pattern") != json{{"Regex", " {2,}"}})) {
    return Invalid("its normalizer '", type.substr(0, 40),
                   "' is not supported; run this model with a `command`");
  }
  return absl::OkStatus();
}

void ReadUnigram(const json& vocabulary, ModelProto& model) {
  for (const json& entry : vocabulary) {
    Piece& piece = *model.add_pieces();
    piece.set_piece(entry.at(0).get<std::string>());
    piece.set_score(entry.at(1).get<float>());
  }
}

// Pieces merge in the order of their ids. Padding is fairseq's addition.
void ReadBpe(const json& vocabulary, ModelProto& model) {
  model.mutable_trainer_spec()->set_model_type(sentencepiece::TrainerSpec::BPE);
  std::map<int, std::string> by_id;
  for (const auto& [text, id] : vocabulary.items()) by_id[id.get<int>()] = text;
  for (const auto& [id, text] : by_id) {
    if (text == "<pad>") continue;
    Piece& piece = *model.add_pieces();
    piece.set_piece(text);
    piece.set_score(-static_cast<float>(id));
  }
}

}  // namespace

absl::StatusOr<ModelProto> FromTokenizerJson(const nlohmann::json& json) {
  ModelProto model;
  const auto& vocabulary = json.at("model").at("vocab");
  (vocabulary.is_array() ? ReadUnigram : ReadBpe)(vocabulary, model);
  std::set<std::string> special;
  for (const auto& token : json.at("added_tokens")) {
    if (token.value("special", false))
      special.insert(token.at("content").get<std::string>());
  }
  const bool has_bytes = json.at("model").value("byte_fallback", false);
  model.mutable_trainer_spec()->set_byte_fallback(has_bytes);
  for (int id = 0; id < model.pieces_size(); ++id) {
    Piece& piece = *model.mutable_pieces(id);
    const std::string& text = piece.piece();
    if (has_bytes && text.size() == 6 && text.starts_with("<0x"))
      piece.set_type(Piece::BYTE);
    if (special.contains(text)) piece.set_type(Piece::CONTROL);
    if (text != "<unk>") continue;
    piece.set_type(Piece::UNKNOWN);
    model.mutable_trainer_spec()->set_unk_id(id);
  }
  while (!model.pieces().empty() &&
         model.pieces().rbegin()->type() == Piece::CONTROL)
    model.mutable_pieces()->RemoveLast();
  const auto& normalizer = json.at("normalizer");
  if (normalizer.contains("normalizers")) {
    for (const auto& step : normalizer.at("normalizers"))
      TD_RETURN_IF_ERROR(ReadNormalizer(step, model));
  } else if (!normalizer.is_null()) {
    TD_RETURN_IF_ERROR(ReadNormalizer(normalizer, model));
  }
  return model;
}

}  // namespace tokendrop
