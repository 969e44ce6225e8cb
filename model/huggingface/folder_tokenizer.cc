#include "model/huggingface/folder_tokenizer.h"

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <set>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "core/os/files.h"
#include "core/status.h"
#include "model/huggingface/tokenizer_json.h"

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

// Each version of transformers has kept them in other files.
class AddedTokens {
 public:
  absl::Status ReadTokenizer(const json& file) {
    for (const json& token : file.at("added_tokens"))
      Add(token.at("id").get<int>(), token);
    return absl::OkStatus();
  }

  absl::Status ReadIds(const json& file) {
    for (const auto& [text, id] : file.items()) by_id_[id.get<int>()] = text;
    return absl::OkStatus();
  }

  absl::Status ReadConfig(const json& file) {
    if (file.value("legacy_behaviour", false))
      return Invalid(
          "legacy_behaviour is not supported; run this model with --command");
    if (file.contains("added_tokens_decoder")) {
      for (const auto& [id, token] : file["added_tokens_decoder"].items())
        Add(json::parse(id).get<int>(), token);
    }
    for (const char* key :
         {"additional_special_tokens", "extra_special_tokens"}) {
      if (!file.contains(key)) continue;
      for (const json& token : file[key]) {
        const auto text = (token.is_string() ? token : token.at("content"))
                              .get<std::string>();
        if (special_.insert(text).second) listed_.push_back(text);
      }
    }
    return absl::OkStatus();
  }

  // Adds those that follow `pieces` to it and to `model`.
  absl::Status AppendTo(std::vector<std::string>& pieces,
                        ModelProto& model) const {
    constexpr int kMost = 100'000;
    const int first = static_cast<int>(pieces.size());
    std::vector<std::string> added;
    for (const auto& [id, text] : by_id_) {
      if (id < first) continue;
      if (id - first >= kMost)
        return Invalid("it has more than ", kMost, " added tokens");
      added.resize(id - first);
      added.push_back(text);
    }
    // The oldest folders number their languages only by the order of a list.
    if (added.empty()) added = listed_;
    while (!added.empty() && IsReserved(added.back()) &&
           LanguageOfPiece(added.back()).empty())
      added.pop_back();
    for (const std::string& text : added) {
      pieces.push_back(
          text.empty() ? absl::StrCat("<unused", pieces.size(), ">") : text);
      ModelProto::SentencePiece& piece = *model.add_pieces();
      piece.set_piece(pieces.back());
      piece.set_type(ModelProto::SentencePiece::UNUSED);
      if (!IsReserved(text))
        model.mutable_trainer_spec()->add_user_defined_symbols(text);
    }
    return absl::OkStatus();
  }

 private:
  void Add(int id, const json& token) {
    token.at("content").get_to(by_id_[id]);
    if (token.value("special", false)) special_.insert(by_id_[id]);
  }

  bool IsReserved(const std::string& text) const {
    return text.empty() || special_.contains(text) ||
           absl::StrContains(text, "<extra_id_") ||
           !LanguageOfPiece(text).empty();
  }

  std::map<int, std::string> by_id_;
  std::set<std::string> special_;
  std::vector<std::string> listed_;
};

// By id, without the added tokens.
absl::StatusOr<std::vector<std::string>> ListPieces(const std::string& folder,
                                                    const ModelProto& model,
                                                    bool is_fairseq) {
  if (const std::string path = JoinPath(folder, "vocab.json");
      is_fairseq && PathExists(path)) {
    TD_ASSIGN_OR_RETURN(std::string text, ReadFile(path));
    TD_ASSIGN_OR_RETURN(const auto table,
                        About(path, PieceTable::Parse(std::move(text))));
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
                      ListPieces(folder, model, name == kFairseqPieces));
  const std::string subject = "the tokenizer in " + folder;
  TD_RETURN_IF_ERROR(About(subject, added.AppendTo(pieces, model)));
  // With a table of ids, only the model's own normalisation applies.
  TD_ASSIGN_OR_RETURN(
      auto table,
      About(subject, PieceTable::Parse(PieceTable::Format(pieces))));
  return About(subject,
               Tokenizer::Create(model.SerializeAsString(), std::move(table)));
}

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

}  // namespace tokendrop
