#ifndef TOKENDROP_TRAIN_DATA_CORPUS_H_
#define TOKENDROP_TRAIN_DATA_CORPUS_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "base/os/mapped_file.h"
#include "model/vocabulary/tokenizer.h"

namespace tokendrop {

struct ParallelText {
  std::vector<std::string> sources;
  std::vector<std::string> targets;
};

// Is the same for texts that differ only in what NormalizeText removes.
std::string HashOf(const ParallelText& text);

// All that decides a text's encoded form.
struct Encoding {
  Vocabularies vocabularies;
  int max_length = 0;  // A pair with more pieces on a side is skipped.
  std::string text_hash;
};

// Sentence pairs as ids, each sentence with its end token. It is a view of
// bytes that Encode wrote, which may be a mapped file; docs/formats.md has
// their layout.
class Corpus {
 public:
  // Gives `write` the bytes a run at a time. Skips a pair with a blank side.
  static absl::Status Encode(
      const ParallelText& text, const Encoding& encoding, int threads,
      absl::FunctionRef<absl::Status(std::string_view)> write);

  // Refuses bytes that are damaged, or that another `encoding` gave.
  static absl::StatusOr<Corpus> Open(SharedBytes bytes,
                                     const Encoding& encoding);

  // Both, for a short text.
  static absl::StatusOr<Corpus> InMemory(const ParallelText& text,
                                         const Encoding& encoding);

  int size() const { return static_cast<int>(counts_.pairs); }
  int64_t skipped_blank() const { return counts_.skipped_blank; }
  int64_t skipped_long() const { return counts_.skipped_long; }
  int longest_source() const {
    return static_cast<int>(counts_.longest_source);
  }
  int64_t target_tokens() const { return counts_.target_tokens; }

  absl::Span<const TokenId> source(size_t pair) const {
    return Sentence(2 * pair);
  }
  absl::Span<const TokenId> target(size_t pair) const {
    return Sentence(2 * pair + 1);
  }

 private:
  struct Counts {
    int64_t pairs = 0;
    int64_t target_tokens = 0;
    int64_t longest_source = 0;
    int64_t skipped_blank = 0;
    int64_t skipped_long = 0;
  };

  Corpus() = default;

  absl::Span<const TokenId> Sentence(size_t i) const {
    return {ids_ + offsets_[i],
            static_cast<size_t>(offsets_[i + 1] - offsets_[i])};
  }

  SharedBytes bytes_;
  Counts counts_;
  const TokenId* ids_ = nullptr;
  const int64_t* offsets_ = nullptr;
};

}  // namespace tokendrop

#endif  // TOKENDROP_TRAIN_DATA_CORPUS_H_
