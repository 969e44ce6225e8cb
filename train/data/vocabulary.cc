#include "train/data/vocabulary.h"

#include <sentencepiece_trainer.h>

#include <algorithm>
#include <optional>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "base/segmentation.h"
#include "base/status.h"
#include "base/unicode.h"

namespace tokendrop {
namespace {

// The end, unknown, padding and dropped tokens.
constexpr int kSpecialPieces = 4;

constexpr int kBytePieces = 256;

constexpr size_t kMostLineBytes = 16384;

// SentencePiece's memory and time grow fast with the distinct words of a text,
// which in unspaced Chinese are whole sentences. More no longer changes the
// merges much.
constexpr size_t kMostDistinctBytes = 4'000'000;

using Sides = std::vector<const std::vector<std::string>*>;

// What one vocabulary is learnt from.
struct Text {
  Sides sides;
  size_t most_bytes;
  bool byte_fallback;
};

std::string Cleaned(const std::string& line) {
  return NormalizeText(absl::StrReplaceAll(line, {{kUnknownWord, " "}}));
}

// Every `stride`th line, or nothing if those pass a limit.
std::optional<std::vector<std::string>> EveryNth(const Text& text,
                                                 size_t stride) {
  std::vector<std::string> lines;
  absl::flat_hash_set<std::string> words;
  size_t bytes = 0;
  size_t distinct_bytes = 0;
  for (const std::vector<std::string>* side : text.sides) {
    for (size_t i = 0; i < side->size(); i += stride) {
      std::string line = Cleaned((*side)[i]);
      if (line.empty() || line.size() > kMostLineBytes) continue;
      bytes += line.size();
      for (const std::string_view word : absl::StrSplit(line, ' '))
        distinct_bytes += words.emplace(word).second ? word.size() : 0;
      if (bytes > text.most_bytes || distinct_bytes > kMostDistinctBytes)
        return std::nullopt;
      lines.push_back(std::move(line));
    }
  }
  return lines;
}

// All lines, or an even sample of a large text that still has each character.
std::vector<std::string> LinesToLearnFrom(
    const Text& text, absl::flat_hash_set<char32_t>& characters) {
  size_t stride = 1;
  auto sample = EveryNth(text, stride);
  while (!sample) sample = EveryNth(text, stride += (stride + 1) / 2);
  const auto brings_character = [&](const std::string& line) {
    const size_t before = characters.size();
    for (const char32_t c : ToUtf32(line)) characters.insert(c);
    return characters.size() > before;
  };
  std::ranges::for_each(*sample, brings_character);
  if (stride == 1) return *std::move(sample);
  for (const std::vector<std::string>* side : text.sides) {
    for (const std::string& raw : *side) {
      std::string line = Cleaned(raw);
      if (line.size() <= kMostLineBytes && brings_character(line))
        sample->push_back(std::move(line));
    }
  }
  return *std::move(sample);
}

absl::StatusOr<std::shared_ptr<const Tokenizer>> Learn(const Text& text,
                                                       int size,
                                                       std::string_view flag) {
  absl::flat_hash_set<char32_t> characters = {U' '};
  const std::vector<std::string> lines = LinesToLearnFrom(text, characters);
  if (lines.empty()) {
    return Invalid("the training text has no line of 1 to ", kMostLineBytes,
                   " bytes");
  }

  // Every character gets a piece if that leaves room for merges; otherwise the
  // rarest become unknown. Bytes are learnt only if the rarest are left to
  // them.
  const int alphabet = static_cast<int>(characters.size()) + kSpecialPieces +
                       (text.byte_fallback ? kBytePieces : 0);
  const bool covers_all = !text.byte_fallback && 4 * alphabet <= 3 * size;
  const std::unordered_map<std::string, std::string> settings = {
      {"model_type", "bpe"},
      {"vocab_size", absl::StrCat(size)},
      {"hard_vocab_limit", "false"},
      {"character_coverage", covers_all ? "1" : "0.9995"},
      {"byte_fallback", text.byte_fallback ? "true" : "false"},
      {"normalization_rule_name", "identity"},
      {"max_sentence_length", absl::StrCat(kMostLineBytes)},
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
  const auto learn = [&](Sides sides, int size, std::string_view flag) {
    return Learn({std::move(sides), options.most_bytes, options.byte_fallback},
                 size, flag);
  };
  Vocabularies result;
  if (!options.separate) {
    TD_ASSIGN_OR_RETURN(result.source, learn({&text.sources, &text.targets},
                                             options.size, "--vocab-size"));
    result.target = result.source;
    return result;
  }
  TD_ASSIGN_OR_RETURN(result.source,
                      learn({&text.sources}, options.size, "--vocab-size"));
  TD_ASSIGN_OR_RETURN(
      result.target,
      options.target_size > 0
          ? learn({&text.targets}, options.target_size, "--target-vocab-size")
          : learn({&text.targets}, options.size, "--vocab-size"));
  return result;
}

}  // namespace tokendrop
