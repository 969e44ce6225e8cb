#include "train/data/corpus.h"

#include <algorithm>
#include <cstring>
#include <future>
#include <memory>
#include <utility>

#include "absl/algorithm/container.h"
#include "base/sha256.h"
#include "base/status.h"
#include "base/unicode.h"
#include "flags/console/progress.h"
#include "model/checkpoint/vocabulary_files.h"

namespace tokendrop {
namespace {

// The name, the format version and the key fill a multiple of 8 bytes, which
// keeps the numbers after them aligned.
constexpr std::string_view kSignature = "tokendrop corpus, format 1     \n";
static_assert(kSignature.size() % 8 == 0);
constexpr size_t kChecksumSize = 64;

std::string Header(const Encoding& encoding) {
  return absl::StrCat(
      kSignature,
      Sha256Of(absl::StrCat(encoding.text_hash, " ", encoding.max_length, " ",
                            HashOf(encoding.vocabularies))));
}

template <typename T>
std::string_view BytesOf(const T* values, size_t count) {
  return {reinterpret_cast<const char*>(values), count * sizeof(T)};
}

// Search never writes the unknown piece, so a model must learn a spelling that
// it can give. T5 lacks the "Ä" of "Ärzte": "ärzte" is then the nearest.
std::string WithKnownCapitals(const Tokenizer& tokenizer,
                              const std::string& line) {
  const auto is_known = [&](std::string_view text) {
    return !absl::c_linear_search(tokenizer.Encode(text),
                                  tokenizer.special().unknown);
  };
  std::string result;
  for (const char32_t c : ToUtf32(line)) {
    std::string letter;
    AppendUtf8(c, letter);
    const bool lowers =
        IsUpper(c) && !is_known(letter) && is_known(Lowercase(letter));
    result += lowers ? Lowercase(letter) : letter;
  }
  return result;
}

// The sources and targets of pairs `first` to `end` by turns. A blank sentence
// gets no end token.
std::vector<std::vector<TokenId>> EncodePairs(const ParallelText& text,
                                              const Vocabularies& vocabularies,
                                              size_t first, size_t end,
                                              int threads) {
  std::vector<std::vector<TokenId>> sentences(2 * (end - first));
  const auto encode = [](const Tokenizer& tokenizer, const std::string& line) {
    std::vector<TokenId> ids = tokenizer.Encode(line);
    if (!ids.empty()) ids.push_back(tokenizer.special().end);
    return ids;
  };
  std::vector<std::future<void>> tasks(threads);
  for (int t = 0; t < threads; ++t) {
    tasks[t] = std::async(std::launch::async, [&, t] {
      for (size_t i = t; first + i < end; i += threads) {
        sentences[2 * i] =
            encode(*vocabularies.source, text.sources[first + i]);
        const Tokenizer& target = *vocabularies.target;
        const std::string& line = text.targets[first + i];
        std::vector<TokenId>& ids = sentences[2 * i + 1] = encode(target, line);
        if (absl::c_linear_search(ids, target.special().unknown))
          ids = encode(target, WithKnownCapitals(target, line));
      }
    });
  }
  for (std::future<void>& task : tasks) task.get();
  return sentences;
}

}  // namespace

std::string HashOf(const ParallelText& text) {
  Sha256 hash;
  for (size_t i = 0; i < text.sources.size(); ++i) {
    hash.AddField(NormalizeText(text.sources[i]));
    hash.AddField(NormalizeText(text.targets[i]));
  }
  return hash.Finish();
}

absl::Status Corpus::Encode(
    const ParallelText& text, const Encoding& encoding, int threads,
    absl::FunctionRef<absl::Status(std::string_view)> write) {
  constexpr size_t kPairsAtOnce = 10'000;
  Sha256 checksum;
  const auto put = [&](std::string_view bytes) {
    checksum.Add(bytes);
    return write(bytes);
  };
  TD_RETURN_IF_ERROR(put(Header(encoding)));

  Counts counts;
  std::vector<int64_t> offsets = {0};
  Progress progress("encoding", "pairs");
  for (size_t first = 0; first < text.sources.size(); first += kPairsAtOnce) {
    const size_t end = std::min(first + kPairsAtOnce, text.sources.size());
    const auto sentences =
        EncodePairs(text, encoding.vocabularies, first, end, threads);
    std::vector<TokenId> ids;
    for (size_t i = 0; i < sentences.size(); i += 2) {
      const int64_t source = std::ssize(sentences[i]);
      const int64_t target = std::ssize(sentences[i + 1]);
      if (std::min(source, target) == 0) {
        ++counts.skipped_blank;
      } else if (std::max(source, target) > encoding.max_length) {
        ++counts.skipped_long;
      } else {
        ++counts.pairs;
        counts.target_tokens += target;
        counts.longest_source = std::max(counts.longest_source, source);
        for (const auto* sentence : {&sentences[i], &sentences[i + 1]}) {
          ids.insert(ids.end(), sentence->begin(), sentence->end());
          offsets.push_back(offsets.back() + std::ssize(*sentence));
        }
      }
    }
    TD_RETURN_IF_ERROR(put(BytesOf(ids.data(), ids.size())));
    progress.Update(static_cast<int64_t>(end), std::ssize(text.sources));
  }
  const TokenId padding = 0;
  TD_RETURN_IF_ERROR(put(BytesOf(&padding, offsets.back() % 2)));
  TD_RETURN_IF_ERROR(put(BytesOf(offsets.data(), offsets.size())));
  TD_RETURN_IF_ERROR(put(BytesOf(&counts, 1)));
  return write(checksum.Finish());
}

absl::StatusOr<Corpus> Corpus::Open(SharedBytes bytes,
                                    const Encoding& encoding) {
  const std::string header = Header(encoding);
  std::string_view body = bytes.view;
  if (!body.starts_with(header))
    return Invalid("it is not this run's encoded text");
  body.remove_suffix(kChecksumSize);
  if (body.size() < header.size() + sizeof(Counts) ||
      !bytes.view.ends_with(Sha256Of(body))) {
    return Invalid("it is damaged");
  }
  Corpus corpus;
  body.remove_suffix(sizeof(Counts));
  std::memcpy(&corpus.counts_, body.data() + body.size(), sizeof(Counts));
  corpus.ids_ = reinterpret_cast<const TokenId*>(body.data() + header.size());
  corpus.offsets_ =
      reinterpret_cast<const int64_t*>(body.data() + body.size()) -
      (2 * corpus.counts_.pairs + 1);
  corpus.bytes_ = std::move(bytes);
  return corpus;
}

absl::StatusOr<Corpus> Corpus::InMemory(const ParallelText& text,
                                        const Encoding& encoding) {
  const auto bytes = std::make_shared<std::string>();
  TD_RETURN_IF_ERROR(Encode(text, encoding, 1, [&](std::string_view more) {
    *bytes += more;
    return absl::OkStatus();
  }));
  return Open({bytes, *bytes}, encoding);
}

}  // namespace tokendrop
