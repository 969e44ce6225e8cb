#include "formats/byte_source.h"

#include <poll.h>
#include <unicode/ucnv.h>
#include <unicode/unistr.h>
#include <zlib.h>

#include <array>
#include <cstdint>
#include <string_view>
#include <utility>

#include "base/os/files.h"
#include "base/status.h"

namespace tokendrop {
namespace {

using std::string_view_literals::operator""sv;

constexpr size_t kBlock = 1 << 16;

// Real text shrinks about fivefold; a file made to exhaust memory, a
// thousandfold.
constexpr uint64_t kMaxGzipRatio = 200;
constexpr uint64_t kGzipRatioFreeBytes = 2 << 20;

class FileSource final : public ByteSource {
 public:
  FileSource(Descriptor file, std::string name)
      : file_(std::move(file)), name_(std::move(name)) {}

  absl::StatusOr<bool> Read(std::string& bytes) override {
    if (ended_) return false;
    TD_ASSIGN_OR_RETURN(const bool more, ReadSome(file_, name_, kBlock, bytes));
    ended_ = !more;  // A terminal would wait again after its end of file.
    return more;
  }

  bool Ready() const override {
    pollfd request{.fd = file_.get(), .events = POLLIN};
    return ended_ || poll(&request, 1, 0) > 0;
  }

 private:
  Descriptor file_;
  std::string name_;
  bool ended_ = false;
};

class MemorySource final : public ByteSource {
 public:
  explicit MemorySource(std::string bytes) : bytes_(std::move(bytes)) {}

  absl::StatusOr<bool> Read(std::string& bytes) override {
    const bool more = !bytes_.empty();
    bytes += std::exchange(bytes_, {});
    return more;
  }

  bool Ready() const override { return true; }

 private:
  std::string bytes_;
};

// Lets the first bytes of a stream be inspected before they are read.
class PeekableSource final : public ByteSource {
 public:
  explicit PeekableSource(std::unique_ptr<ByteSource> source)
      : source_(std::move(source)) {}

  // Reads no further than it takes to tell.
  absl::StatusOr<bool> StartsWith(std::string_view prefix) {
    for (bool more = true;
         more && head_.size() < prefix.size() && prefix.starts_with(head_);) {
      TD_ASSIGN_OR_RETURN(more, source_->Read(head_));
    }
    return head_.starts_with(prefix);
  }

  void Skip(size_t count) { head_.erase(0, count); }

  absl::StatusOr<bool> Read(std::string& bytes) override {
    if (head_.empty()) return source_->Read(bytes);
    bytes += std::exchange(head_, {});
    return true;
  }

  bool Ready() const override { return !head_.empty() || source_->Ready(); }

 private:
  std::unique_ptr<ByteSource> source_;
  std::string head_;
};

class GzipSource final : public ByteSource {
 public:
  GzipSource(std::unique_ptr<ByteSource> source, std::string name)
      : source_(std::move(source)), name_(std::move(name)) {
    constexpr int kGzipWindow = MAX_WBITS + 16;
    inflateInit2(&stream_, kGzipWindow);
  }
  GzipSource(const GzipSource&) = delete;
  GzipSource& operator=(const GzipSource&) = delete;
  ~GzipSource() override { inflateEnd(&stream_); }

  absl::StatusOr<bool> Read(std::string& bytes) override {
    if (!HasWork()) {
      input_.clear();
      TD_ASSIGN_OR_RETURN(const bool more, source_->Read(input_));
      if (!more && in_member_) return Damaged("it ends too early");
      if (!more) return false;
      stream_.next_in = reinterpret_cast<Bytef*>(input_.data());
      stream_.avail_in = input_.size();
    }
    TD_RETURN_IF_ERROR(Inflate(bytes));
    if (unpacked_ > kGzipRatioFreeBytes &&
        unpacked_ > kMaxGzipRatio * packed_) {
      return Invalid(name_, " unpacks to more than ", kMaxGzipRatio,
                     " times its size, the limit for gzip input; if it really "
                     "is text, unpack it first");
    }
    return true;
  }

  bool Ready() const override { return HasWork() || source_->Ready(); }

 private:
  bool HasWork() const { return stream_.avail_in > 0 || output_was_full_; }

  absl::Status Damaged(std::string_view why) const {
    return Invalid(name_, " is a damaged gzip file: ", why);
  }

  absl::Status Inflate(std::string& bytes) {
    const size_t before = bytes.size();
    const size_t available = stream_.avail_in;
    bytes.resize(before + kBlock);
    stream_.next_out = reinterpret_cast<Bytef*>(bytes.data() + before);
    stream_.avail_out = kBlock;
    const int result = inflate(&stream_, Z_NO_FLUSH);
    bytes.resize(bytes.size() - stream_.avail_out);
    if (result != Z_OK && result != Z_STREAM_END && result != Z_BUF_ERROR) {
      return Damaged(stream_.msg == nullptr ? "zlib failed" : stream_.msg);
    }
    packed_ += available - stream_.avail_in;
    unpacked_ += bytes.size() - before;
    in_member_ = result != Z_STREAM_END;
    output_was_full_ = in_member_ && stream_.avail_out == 0;
    // `cat a.gz b.gz` is a valid file of several members.
    if (!in_member_) inflateReset(&stream_);
    return absl::OkStatus();
  }

  std::unique_ptr<ByteSource> source_;
  std::string name_;
  std::string input_;
  z_stream stream_{};
  bool in_member_ = true;
  bool output_was_full_ = false;
  uint64_t packed_ = 0;
  uint64_t unpacked_ = 0;
};

class ConvertingSource final : public ByteSource {
 public:
  static absl::StatusOr<std::unique_ptr<ByteSource>> Create(
      std::unique_ptr<ByteSource> source, const std::string& encoding) {
    auto result = std::make_unique<ConvertingSource>();
    result->has_mark = source->has_mark;
    result->source_ = std::move(source);
    UErrorCode error = U_ZERO_ERROR;
    result->from_.adoptInstead(ucnv_open(encoding.c_str(), &error));
    result->to_.adoptInstead(ucnv_open("UTF-8", &error));
    if (U_FAILURE(error)) {
      return Invalid("unknown encoding '", encoding,
                     "'; try utf-8, utf-16le, latin1, windows-1252 or gbk");
    }
    ucnv_setToUCallBack(result->from_.getAlias(), UCNV_TO_U_CALLBACK_STOP,
                        nullptr, nullptr, nullptr, &error);
    return result;
  }

  absl::StatusOr<bool> Read(std::string& bytes) override {
    if (ended_) return false;
    std::string input;
    TD_ASSIGN_OR_RETURN(const bool more, source_->Read(input));
    const char* next = input.data();
    UErrorCode error = U_BUFFER_OVERFLOW_ERROR;
    while (error == U_BUFFER_OVERFLOW_ERROR) {
      std::array<char, 4096> output{};
      char* end = output.data();
      error = U_ZERO_ERROR;
      ucnv_convertEx(to_.getAlias(), from_.getAlias(), &end,
                     output.data() + output.size(), &next,
                     input.data() + input.size(), pivot_.data(), &pivot_read_,
                     &pivot_write_, pivot_.data() + pivot_.size(),
                     /*reset=*/false, /*flush=*/!more, &error);
      bytes.append(output.data(), end);
    }
    if (U_FAILURE(error)) {
      // The text before the fault is still in the pivot.
      icu::UnicodeString(pivot_read_,
                         static_cast<int32_t>(pivot_write_ - pivot_read_))
          .toUTF8String(bytes);
      bytes += '\xff';
    }
    ended_ = !more || U_FAILURE(error);
    return true;
  }

  bool Ready() const override { return ended_ || source_->Ready(); }

 private:
  std::unique_ptr<ByteSource> source_;
  icu::LocalUConverterPointer from_;
  icu::LocalUConverterPointer to_;
  std::array<UChar, 1024> pivot_{};
  UChar* pivot_read_ = pivot_.data();
  UChar* pivot_write_ = pivot_.data();
  bool ended_ = false;
};

absl::StatusOr<std::unique_ptr<ByteSource>> Decode(
    std::unique_ptr<ByteSource> bytes, const std::string& name,
    const std::string& encoding) {
  auto source = std::make_unique<PeekableSource>(std::move(bytes));
  TD_ASSIGN_OR_RETURN(const bool gzip, source->StartsWith("\x1f\x8b"));
  if (gzip) {
    source = std::make_unique<PeekableSource>(
        std::make_unique<GzipSource>(std::move(source), name));
  }

  // UTF-32LE's mark begins with UTF-16LE's, so it is tried first.
  constexpr std::pair<std::string_view, const char*> kMarks[] = {
      {"\xef\xbb\xbf"sv, ""},         {"\xff\xfe\0\0"sv, "UTF-32LE"},
      {"\0\0\xfe\xff"sv, "UTF-32BE"}, {"\xff\xfe"sv, "UTF-16LE"},
      {"\xfe\xff"sv, "UTF-16BE"},
  };
  std::string actual = encoding;
  for (const auto& [mark, announced] : kMarks) {
    TD_ASSIGN_OR_RETURN(const bool marked, source->StartsWith(mark));
    if (!marked) continue;
    source->Skip(mark.size());
    source->has_mark = true;
    actual = announced;
    break;
  }
  if (actual.empty()) return source;
  return ConvertingSource::Create(std::move(source), actual);
}

}  // namespace

std::string DisplayName(const std::string& path) {
  return path == "-" ? "standard input" : path;
}

absl::StatusOr<std::unique_ptr<ByteSource>> OpenText(
    const std::string& path, const std::string& encoding) {
  TD_ASSIGN_OR_RETURN(Descriptor file, OpenForReading(path));
  const std::string name = DisplayName(path);
  return Decode(std::make_unique<FileSource>(std::move(file), name), name,
                encoding);
}

absl::StatusOr<std::unique_ptr<ByteSource>> OpenBytes(
    std::string bytes, const std::string& name, const std::string& encoding) {
  return Decode(std::make_unique<MemorySource>(std::move(bytes)), name,
                encoding);
}

absl::StatusOr<std::string> ConvertToUtf8(std::string bytes,
                                          const std::string& encoding) {
  TD_ASSIGN_OR_RETURN(
      const std::unique_ptr<ByteSource> source,
      ConvertingSource::Create(std::make_unique<MemorySource>(std::move(bytes)),
                               encoding));
  std::string text;
  for (bool more = true; more;) {
    TD_ASSIGN_OR_RETURN(more, source->Read(text));
  }
  return text;
}

}  // namespace tokendrop
