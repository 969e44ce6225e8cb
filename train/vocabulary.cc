#include "train/vocabulary.h"

#include <sentencepiece_trainer.h>

#include <initializer_list>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_replace.h"
#include "core/status.h"
#include "core/translator.h"
#include "core/unicode.h"

namespace tokendrop {
namespace {

// The end, unknown, padding and dropped tokens.
constexpr int kSpecialPieces = 4;

// More lines than this cost memory and no longer change the merges.
constexpr size_t kMostLines = 2'000'000;

absl::StatusOr<std::shared_ptr<const Tokenizer>> Learn(
    std::initializer_list<const std::vector<std::string>*> sides, int size,
    std::string_view flag) {
  std::vector<std::string> lines;
  absl::flat_hash_set<char32_t> characters = {U' '};
  for (const std::vector<std::string>* side : sides) {
    const size_t stride = side->size() * sides.size() / kMostLines + 1;
    for (size_t i = 0; i < side->size(); i += stride) {
      std::string line =
          NormalizeText(absl::StrReplaceAll((*side)[i], {{kUnknownWord, " "}}));
      for (const char32_t c : ToUtf32(line)) characters.insert(c);
      if (!line.empty()) lines.push_back(std::move(line));
    }
  }
  if (lines.empty()) return Invalid("the training text has no words");

  // Every character gets a piece if that leaves room for merges; otherwise the
  // rarest become unknown.
  const int alphabet = static_cast<int>(characters.size()) + kSpecialPieces;
  const std::unordered_map<std::string, std::string> settings = {
      {"model_type", "bpe"},
      {"vocab_size", absl::StrCat(size)},
      {"hard_vocab_limit", "false"},
      {"character_coverage", 4 * alphabet <= 3 * size ? "1" : "0.9995"},
      {"normalization_rule_name", "identity"},
      {"max_sentence_length", "16384"},
      {"eos_id", "0"},
      {"unk_id", "1"},
      {"pad_id", "2"},
      {"bos_id", "-1"},
      // A user-defined symbol would match typed text; a control symbol cannot.
      {"control_symbols", std::string(kDroppedPiece)},
      {"num_threads", "1"},
      {"minloglevel", "2"}};
  std::string model;
  const auto status =
      sentencepiece::SentencePieceTrainer::Train(settings, lines, &model);
  if (status.ok()) return Tokenizer::Create(std::move(model));
  if (size < alphabet) {
    return Invalid(flag, " ", size, " is too small for the ", characters.size(),
                   " distinct characters of the training text; use at least ",
                   alphabet);
  }
  return Invalid("cannot learn a vocabulary from the training text: ",
                 status.message());
}

}  // namespace

absl::StatusOr<Vocabularies> LearnVocabularies(
    const ParallelText& text, const VocabularyOptions& options) {
  Vocabularies result;
  if (!options.separate) {
    TD_ASSIGN_OR_RETURN(result.source, Learn({&text.sources, &text.targets},
                                             options.size, "--vocab-size"));
    result.target = result.source;
    return result;
  }
  TD_ASSIGN_OR_RETURN(result.source,
                      Learn({&text.sources}, options.size, "--vocab-size"));
  TD_ASSIGN_OR_RETURN(
      result.target,
      options.target_size > 0
          ? Learn({&text.targets}, options.target_size, "--target-vocab-size")
          : Learn({&text.targets}, options.size, "--vocab-size"));
  return result;
}

}  // namespace tokendrop
