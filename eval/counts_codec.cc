#include "eval/counts_codec.h"

#include <zlib.h>

#include <algorithm>
#include <bit>
#include <concepts>
#include <utility>

#include "absl/log/absl_check.h"
#include "base/unicode.h"

namespace tokendrop {
namespace {

// The fields of each struct in their stored order, for Writer and for Reader.
template <typename T, typename Visit>
void VisitFields(T& x, int version, Visit visit) {
  using Plain = std::remove_const_t<T>;
  if constexpr (std::is_same_v<Plain, OutputCounts>) {
    visit(x.words, x.reference_words, x.word_matches, x.characters,
          x.reference_characters, x.character_matches, x.clean_matches);
  } else if constexpr (std::is_same_v<Plain, Exchange>) {
    visit(x.input, x.output);
  } else if constexpr (std::is_same_v<Plain, SentenceCounts>) {
    visit(x.index, x.units, x.changed_units, x.outputs, x.choices, x.texts);
    if (version > 1) visit(x.source_hash, x.output_hashes, x.faults, x.metric);
  } else if constexpr (std::is_same_v<Plain, FaultExample>) {
    visit(x.kind, x.index, x.column, x.exchange, x.text);
  } else if constexpr (std::is_same_v<Plain, FragileSentence>) {
    visit(x.index, x.column, x.loss, x.clean, x.noisy);
  } else if constexpr (std::is_same_v<Plain, RomanianSpelling>) {
    visit(x.cedillas, x.commas);
  } else {
    visit(x.decoded, x.sentences, x.fragile, x.in_clean_outputs,
          x.in_references);
    if (version > 1) visit(x.faulty);
  }
}

template <typename T>
concept Resizable = requires(T list) { list.resize(0); };

class Writer {
 public:
  template <typename T>
  void Put(const T& value) {
    if constexpr (std::integral<T> || std::is_enum_v<T>) {
      auto rest = static_cast<uint64_t>(value);
      for (; rest >= 0x80; rest >>= 7) bytes_ += static_cast<char>(rest | 0x80);
      bytes_ += static_cast<char>(rest);
    } else if constexpr (std::is_same_v<T, double>) {
      Put(std::bit_cast<uint64_t>(value));
    } else if constexpr (std::is_same_v<T, std::string>) {
      Put(value.size());
      bytes_ += value;
    } else if constexpr (std::ranges::range<T>) {
      if constexpr (Resizable<T>) Put(value.size());
      for (const auto& element : value) Put(element);
    } else {
      VisitFields(value, kCountsFormatVersion,
                  [this](const auto&... fields) { (this->Put(fields), ...); });
    }
  }

  std::string& bytes() { return bytes_; }

 private:
  std::string bytes_;
};

// After the first fault, `ok` is false and every number reads as 0.
class Reader {
 public:
  Reader(std::string_view bytes, int version)
      : rest_(bytes), version_(version) {}

  template <typename T>
  void Get(T& value) {
    if constexpr (std::integral<T>) {
      const uint64_t number = Number();
      ok_ = ok_ && std::in_range<T>(number);
      value = static_cast<T>(number);
    } else if constexpr (std::is_same_v<T, Fault>) {
      const uint64_t number = Number();
      ok_ = ok_ && number < kFaults;
      value = static_cast<Fault>(ok_ ? number : 0);
    } else if constexpr (std::is_same_v<T, double>) {
      value = std::bit_cast<double>(Number());
    } else if constexpr (std::is_same_v<T, std::string>) {
      const size_t size = Size();
      value = rest_.substr(0, size);
      rest_.remove_prefix(size);
      ok_ = ok_ && IsUtf8(value);
    } else if constexpr (Resizable<T>) {
      // Grown as it is read, so that a false size allocates nothing.
      for (size_t left = Size(); left > 0 && ok_; --left) {
        Get(value.emplace_back());
      }
      value.shrink_to_fit();
    } else if constexpr (std::ranges::range<T>) {
      for (auto& element : value) Get(element);
    } else {
      VisitFields(value, version_,
                  [this](auto&... fields) { (this->Get(fields), ...); });
    }
  }

  bool ok() const { return ok_; }
  std::string_view rest() const { return rest_; }

 private:
  uint64_t Number() {
    uint64_t number = 0;
    for (int shift = 0; ok_ && shift < 64 && !rest_.empty(); shift += 7) {
      const auto byte = static_cast<uint8_t>(rest_.front());
      rest_.remove_prefix(1);
      number |= static_cast<uint64_t>(byte & 0x7f) << shift;
      if (byte < 0x80) return number;
    }
    ok_ = false;
    return 0;
  }

  size_t Size() {
    const uint64_t size = Number();
    ok_ = ok_ && size <= rest_.size();
    return ok_ ? size : 0;
  }

  std::string_view rest_;
  int version_;
  bool ok_ = true;
};

bool Fits(const Counts& counts, const EvalOptions& options) {
  const size_t columns = options.Columns();
  const auto sentence_fits = [&](const SentenceCounts& sentence) {
    return sentence.changed_units.size() * options.variants == columns &&
           sentence.choices.size() == columns &&
           std::ranges::max(sentence.choices) < sentence.outputs.size() &&
           (sentence.texts.empty() || sentence.texts.size() == columns) &&
           (sentence.faults.empty() ||
            (sentence.faults.size() == columns &&
             sentence.output_hashes.size() == sentence.outputs.size())) &&
           (sentence.metric.empty() ||
            sentence.metric.size() == sentence.outputs.size());
  };
  const auto fragile_fits = [&](const FragileSentence& sentence) {
    return sentence.column < columns && sentence.loss > 0;
  };
  return std::ranges::all_of(counts.sentences, sentence_fits) &&
         std::ranges::all_of(counts.fragile, fragile_fits) &&
         std::ranges::all_of(counts.faulty, [&](const FaultExample& example) {
           return example.column < columns;
         });
}

}  // namespace

// Deflate's blocks, without zlib's header and checksum, so that two can be
// joined.
class CountsEncoder::Deflater {
 public:
  Deflater() {
    ABSL_CHECK_EQ(deflateInit2(&stream_, /*level=*/3, Z_DEFLATED, -MAX_WBITS, 8,
                               Z_DEFAULT_STRATEGY),
                  Z_OK);
  }
  Deflater(const Deflater&) = delete;
  Deflater& operator=(const Deflater&) = delete;
  ~Deflater() { deflateEnd(&stream_); }

  template <typename... Fields>
  void Put(int flush, const Fields&... fields) {
    Writer writer;
    (writer.Put(fields), ...);
    stream_.next_in = reinterpret_cast<Bytef*>(writer.bytes().data());
    stream_.avail_in = writer.bytes().size();
    checksum_ = adler32(checksum_, stream_.next_in, stream_.avail_in);
    std::array<char, 4096> block{};
    for (stream_.avail_out = 0; stream_.avail_out == 0;) {
      stream_.next_out = reinterpret_cast<Bytef*>(block.data());
      stream_.avail_out = block.size();
      deflate(&stream_, flush);
      bytes_.append(block.data(), block.size() - stream_.avail_out);
    }
  }

  uLong plain_size() const { return stream_.total_in; }
  uLong checksum() const { return checksum_; }
  std::string& bytes() { return bytes_; }

 private:
  z_stream stream_{};
  uLong checksum_ = 1;
  std::string bytes_;
};

CountsEncoder::CountsEncoder() : body_(std::make_unique<Deflater>()) {}
CountsEncoder::~CountsEncoder() = default;

void CountsEncoder::Add(const SentenceCounts& sentence) {
  body_->Put(Z_NO_FLUSH, sentence);
  ++sentences_;
}

size_t CountsEncoder::size() const { return body_->bytes().capacity(); }

std::array<std::string, 2> CountsEncoder::Finish(const Counts& counts) && {
  Deflater head;
  head.Put(Z_SYNC_FLUSH, counts.decoded, sentences_);
  body_->Put(Z_FINISH, counts.fragile, counts.in_clean_outputs,
             counts.in_references, counts.faulty);
  const uLong checksum =
      adler32_combine(head.checksum(), body_->checksum(),
                      static_cast<z_off_t>(body_->plain_size()));
  for (const int shift : {24, 16, 8, 0})
    body_->bytes() += static_cast<char>(checksum >> shift);
  Writer file;
  file.Put(kCountsFormatVersion);
  file.Put(head.plain_size() + body_->plain_size());
  constexpr std::string_view kZlibHeader = "\x78\x5e";
  return {absl::StrCat(file.bytes(), kZlibHeader, head.bytes()),
          std::move(body_->bytes())};
}

std::string EncodeCounts(const Counts& counts) {
  CountsEncoder encoder;
  for (const SentenceCounts& sentence : counts.sentences) encoder.Add(sentence);
  const auto [head, body] = std::move(encoder).Finish(counts);
  return head + body;
}

absl::StatusOr<Counts> DecodeCounts(std::string_view bytes,
                                    const EvalOptions& options) {
  absl::Status damaged = Invalid("the n-gram counts are damaged");
  Reader head(bytes, kCountsFormatVersion);
  uint64_t version = 0;
  uLongf size = 0;
  head.Get(version);
  head.Get(size);
  if (version > kCountsFormatVersion) {
    return Invalid("the n-gram counts have the newer format version ", version,
                   "; upgrade tokendrop");
  }
  constexpr size_t kBestDeflateRatio = 1032;
  if (!head.ok() || size > kBestDeflateRatio * bytes.size()) return damaged;
  std::string plain(size, '\0');
  if (uncompress(reinterpret_cast<Bytef*>(plain.data()), &size,
                 reinterpret_cast<const Bytef*>(head.rest().data()),
                 head.rest().size()) != Z_OK) {
    return damaged;
  }
  Reader body(plain, static_cast<int>(version));
  Counts counts;
  body.Get(counts);
  if (!body.ok() || !body.rest().empty()) return damaged;
  if (!Fits(counts, options)) {
    return Invalid("the n-gram counts are of a run with other options");
  }
  return counts;
}

}  // namespace tokendrop
