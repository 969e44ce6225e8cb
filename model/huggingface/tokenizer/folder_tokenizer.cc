#include "model/huggingface/tokenizer/folder_tokenizer.h"

#include <nlohmann/json.hpp>
#include <set>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/log/absl_check.h"
#include "base/json_fields.h"
#include "base/os/files.h"
#include "base/status.h"
#include "model/huggingface/tokenizer/added_tokens.h"
#include "model/huggingface/tokenizer/tokenizer_json.h"

namespace tokendrop {
namespace {

using nlohmann::json;  // Unlike Json, it takes any number of keys.
using sentencepiece::ModelProto;

// Calls `read` if the folder has the file.
absl::Status WithJson(const std::string& folder, const std::string& name,
                      absl::FunctionRef<absl::Status(const json&)> read) {
  const std::string path = JoinPath(folder, name);
  if (!PathExists(path)) return absl::OkStatus();
  TD_ASSIGN_OR_RETURN(const std::string text, ReadFile(path));
  try {
    return About(path, read(json::parse(text)));
  } catch (const json::exception&) {
    return Invalid(path, ": damaged, or not as transformers writes it");
  }
}

// By id, without the added tokens. Only M2M100 has a table of its own.
absl::StatusOr<std::vector<std::string>> ListPieces(const std::string& folder,
                                                    const ModelProto& model,
                                                    bool is_fairseq,
                                                    AddedTokens& added) {
  if (const std::string path = JoinPath(folder, "vocab.json");
      is_fairseq && PathExists(path)) {
    TD_ASSIGN_OR_RETURN(std::string text, ReadFile(path));
    TD_ASSIGN_OR_RETURN(const auto table,
                        About(path, PieceTable::Parse(std::move(text))));
    added.AddM2mLanguages(static_cast<int>(table->pieces().size()));
    return table->pieces();
  }
  std::vector<std::string> pieces;
  if (is_fairseq) pieces = {"<s>", "<pad>", "</s>", "<unk>"};
  for (int id = is_fairseq ? 3 : 0; id < model.pieces_size(); ++id)
    pieces.push_back(model.pieces(id).piece());
  return pieces;
}

absl::StatusOr<std::shared_ptr<const Tokenizer>> ReadTokenizer(
    const std::string& folder, const std::string& name) {
  ModelProto model;
  if (const std::string path = JoinPath(folder, name); PathExists(path)) {
    TD_ASSIGN_OR_RETURN(const std::string bytes, ReadFile(path));
    if (!model.ParseFromString(bytes) || model.pieces().empty())
      return Invalid(path, ": damaged, or not a SentencePiece model");
  }
  AddedTokens added;
  TD_RETURN_IF_ERROR(WithJson(folder, "tokenizer.json", [&](const json& file) {
    if (model.pieces().empty()) {
      TD_ASSIGN_OR_RETURN(model, FromTokenizerJson(file));
    }
    return added.ReadTokenizer(file);
  }));
  if (model.pieces().empty()) {
    return absl::NotFoundError(
        absl::StrCat(folder, " has neither ", name, " nor tokenizer.json"));
  }
  TD_RETURN_IF_ERROR(
      WithJson(folder, "added_tokens.json",
               [&](const json& file) { return added.ReadIds(file); }));
  for (const char* config :
       {"tokenizer_config.json", "special_tokens_map.json"}) {
    TD_RETURN_IF_ERROR(WithJson(folder, config, [&](const json& file) {
      return added.ReadConfig(file);
    }));
  }
  TD_ASSIGN_OR_RETURN(std::vector<std::string> pieces,
                      ListPieces(folder, model, name == kFairseqPieces, added));
  const std::string subject = "the tokenizer in " + folder;
  TD_RETURN_IF_ERROR(About(subject, added.AddTo(pieces, model)));
  // With a table of ids, only the model's own normalisation applies.
  TD_ASSIGN_OR_RETURN(
      auto table,
      About(subject, PieceTable::Parse(PieceTable::Format(pieces))));
  return About(subject,
               Tokenizer::Create(model.SerializeAsString(), std::move(table)));
}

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

absl::Status OpenFolderTokenizer(const std::string& folder,
                                 const std::string& name, TokenId end,
                                 CheckpointInfo& info) {
  TD_ASSIGN_OR_RETURN(const auto vocabulary, ReadTokenizer(folder, name));
  info.vocabularies = {vocabulary, vocabulary};
  info.config.spare_rows =
      info.config.source_vocabulary_size - vocabulary->size();
  if (info.config.spare_rows < 0 || end != vocabulary->special().end) {
    return Invalid(JoinPath(folder, kConfigFile),
                   ": its vocab_size or eos_token_id contradicts the "
                   "tokenizer, which has ",
                   vocabulary->size(), " pieces and ends with ",
                   vocabulary->special().end);
  }
  return absl::OkStatus();
}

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
