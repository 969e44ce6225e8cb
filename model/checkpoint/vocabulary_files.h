#ifndef TOKENDROP_MODEL_CHECKPOINT_VOCABULARY_FILES_H_
#define TOKENDROP_MODEL_CHECKPOINT_VOCABULARY_FILES_H_

#include <cstdint>
#include <functional>
#include <map>
#include <string>

#include "absl/status/statusor.h"
#include "model/transformer/config.h"
#include "model/vocabulary/tokenizer.h"

// Vocabularies as the files of a checkpoint or of a Marian folder.
namespace tokendrop {

// Which files there are: one SentencePiece model or two, or two with one table
// of ids or with a table each.
enum class VocabularyLayout : uint8_t {
  kJoint,
  kSeparate,
  kOneTable,
  kTwoTables
};
inline constexpr EnumNames<VocabularyLayout, 4> kVocabularyLayoutNames{
    "vocabulary layout", {"joint", "separate", "one-table", "two-tables"}};

VocabularyLayout LayoutOf(const Vocabularies& vocabularies);

// The contents of each file, by its name.
std::map<std::string, std::string> FilesOf(const Vocabularies& vocabularies);

// Checks the sizes against `config`. `read` gives a file by its name, and
// errors name it as a file in `folder`.
using FileReader =
    std::function<absl::StatusOr<std::string>(const std::string& name)>;
absl::StatusOr<Vocabularies> LoadVocabularies(VocabularyLayout layout,
                                              const ModelConfig& config,
                                              const std::string& folder,
                                              const FileReader& read);

std::string HashOf(const Vocabularies& vocabularies);

}  // namespace tokendrop

#endif  // TOKENDROP_MODEL_CHECKPOINT_VOCABULARY_FILES_H_
