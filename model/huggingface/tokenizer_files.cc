#include "model/huggingface/tokenizer_files.h"

#include <sentencepiece_model.pb.h>

#include <set>

#include "absl/log/absl_check.h"
#include "base/json_fields.h"

namespace tokendrop {
namespace {

using sentencepiece::ModelProto;

// Gives the number of pieces that it left out.
int ParseOwnPieces(const Tokenizer& vocabulary, ModelProto& model) {
  ABSL_CHECK(model.ParseFromString(vocabulary.model()));
  const int all = model.pieces_size();
  while (model.pieces().rbegin()->type() == ModelProto::SentencePiece::UNUSED)
    model.mutable_pieces()->RemoveLast();
  model.mutable_trainer_spec()->clear_user_defined_symbols();
  return all - model.pieces_size();
}

}  // namespace

int OwnPieces(const Tokenizer& vocabulary) {
  ModelProto model;
  return vocabulary.size() - ParseOwnPieces(vocabulary, model);
}

FolderFiles TokenizerFiles(const Tokenizer& vocabulary, const std::string& name,
                           Json settings) {
  ModelProto model;
  const int added = ParseOwnPieces(vocabulary, model);
  std::set<std::string> known;  // Pieces that were added as tokens too.
  for (ModelProto::SentencePiece& piece : *model.mutable_pieces()) {
    if (piece.type() != piece.UNUSED) continue;
    piece.set_type(piece.NORMAL);
    known.insert(piece.piece());
  }
  for (TokenId id = 0; id < vocabulary.size(); ++id) {
    if (id < vocabulary.size() - added && !known.contains(vocabulary.Piece(id)))
      continue;
    const std::string piece = vocabulary.Piece(id);
    settings["added_tokens_decoder"][absl::StrCat(id)] = {
        {"content", piece}, {"special", vocabulary.FindReserved(piece) >= 0}};
  }
  return {{name, model.SerializeAsString()},
          {"tokenizer_config.json", DumpJson(settings, 2) + "\n"}};
}

}  // namespace tokendrop
