#include "model/huggingface/tokenizer_files.h"

#include <sentencepiece_model.pb.h>

#include "absl/log/absl_check.h"
#include "core/json_fields.h"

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
  for (TokenId id = vocabulary.size() - added; id < vocabulary.size(); ++id) {
    const std::string piece = vocabulary.Piece(id);
    settings["added_tokens_decoder"][absl::StrCat(id)] = {
        {"content", piece}, {"special", vocabulary.FindReserved(piece) >= 0}};
  }
  return {{name, model.SerializeAsString()},
          {"tokenizer_config.json", DumpJson(settings, 2) + "\n"}};
}

}  // namespace tokendrop
