#include "model/checkpoint/vocabulary_files.h"

#include <utility>

#include "base/os/files.h"
#include "base/sha256.h"
#include "base/status.h"

namespace tokendrop {
namespace {

// The names of one side's files.
struct Side {
  std::string model;
  std::string table;  // Empty if the ids are SentencePiece's own.
};

std::pair<Side, Side> SidesOf(VocabularyLayout layout) {
  if (layout == VocabularyLayout::kJoint) return {{"joint.spm"}, {"joint.spm"}};
  std::pair<Side, Side> sides = {{"source.spm"}, {"target.spm"}};
  if (layout != VocabularyLayout::kSeparate)
    sides.first.table = sides.second.table = "vocab.json";
  if (layout == VocabularyLayout::kTwoTables)
    sides.second.table = "target_vocab.json";
  return sides;
}

std::string BytesOf(const Tokenizer& vocabulary) {
  return vocabulary.model() +
         (vocabulary.table() != nullptr ? vocabulary.table()->json() : "");
}

// Reads the side's table unless `table` has it already.
absl::StatusOr<std::shared_ptr<const Tokenizer>> LoadSide(
    const Side& side, int size, const std::string& folder,
    const FileReader& read, std::shared_ptr<const PieceTable>& table) {
  if (!side.table.empty() && !table) {
    TD_ASSIGN_OR_RETURN(std::string json, read(side.table));
    TD_ASSIGN_OR_RETURN(table, About(JoinPath(folder, side.table),
                                     PieceTable::Parse(std::move(json))));
  }
  const std::string path =
      JoinPath(folder, side.model) + (table ? " with " + side.table : "");
  TD_ASSIGN_OR_RETURN(std::string model, read(side.model));
  TD_ASSIGN_OR_RETURN(auto tokenizer,
                      About(path, Tokenizer::Create(std::move(model), table)));
  if (tokenizer->size() != size) {
    return Invalid(path, " has ", tokenizer->size(),
                   " pieces but the architecture has ", size);
  }
  return tokenizer;
}

}  // namespace

VocabularyLayout LayoutOf(const Vocabularies& vocabularies) {
  using enum VocabularyLayout;
  const auto& [source, target] = vocabularies;
  if (source->table() == nullptr) return source == target ? kJoint : kSeparate;
  return source->table() == target->table() ? kOneTable : kTwoTables;
}

std::map<std::string, std::string> FilesOf(const Vocabularies& vocabularies) {
  const auto [source, target] = SidesOf(LayoutOf(vocabularies));
  std::map<std::string, std::string> files;
  for (const auto& [side, vocabulary] : {std::pair(source, vocabularies.source),
                                         {target, vocabularies.target}}) {
    files[side.model] = vocabulary->model();
    if (!side.table.empty()) files[side.table] = vocabulary->table()->json();
  }
  return files;
}

absl::StatusOr<Vocabularies> LoadVocabularies(VocabularyLayout layout,
                                              const ModelConfig& config,
                                              const std::string& folder,
                                              const FileReader& read) {
  const auto [source, target] = SidesOf(layout);
  const int source_size = config.source_vocabulary_size - config.spare_rows;
  const int target_size = config.target_vocabulary_size - config.spare_rows;
  std::shared_ptr<const PieceTable> table;
  Vocabularies result;
  TD_ASSIGN_OR_RETURN(result.source,
                      LoadSide(source, source_size, folder, read, table));
  if (layout == VocabularyLayout::kJoint && target_size == source_size)
    return Vocabularies{result.source, result.source};
  if (target.table != source.table) table = nullptr;
  TD_ASSIGN_OR_RETURN(result.target,
                      LoadSide(target, target_size, folder, read, table));
  return result;
}

std::string HashOf(const Vocabularies& vocabularies) {
  Sha256 hash;
  hash.AddField(BytesOf(*vocabularies.source));
  hash.AddField(BytesOf(*vocabularies.target));
  return hash.Finish();
}

}  // namespace tokendrop
