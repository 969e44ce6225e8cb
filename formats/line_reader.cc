#include "formats/line_reader.h"

#include <unicode/ucsdet.h>

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/status.h"
#include "base/unicode.h"
#include "formats/file_format.h"

namespace tokendrop {
namespace {

constexpr size_t kNowhere = std::string::npos;
constexpr size_t kHeadBytes = 1 << 16;

// ICU's guess, or empty if it has none.
std::string GuessEncoding(std::string_view sample) {
  UErrorCode error = U_ZERO_ERROR;
  const icu::LocalUCharsetDetectorPointer detector(ucsdet_open(&error));
  ucsdet_setText(detector.getAlias(), sample.data(),
                 static_cast<int32_t>(sample.size()), &error);
  const UCharsetMatch* match = ucsdet_detect(detector.getAlias(), &error);
  // At 10 and below, ICU only means that the bytes are possible.
  if (match == nullptr || ucsdet_getConfidence(match, &error) <= 10) return "";
  return ucsdet_getName(match, &error);
}

// Checks that `text`, found at `place` ("a.txt line 3"), is UTF-8 text. If not,
// the error guesses its encoding from `sample`, a longer stretch around it.
// `encoding` is the one that the user declared, if any.
absl::Status CheckIsText(std::string_view text, std::string_view place,
                         std::string_view sample, std::string_view encoding) {
  const bool has_nul = text.find('\0') != kNowhere;
  if (!has_nul && IsUtf8(text)) return absl::OkStatus();
  sample = sample.substr(0, 1 << 16);
  if (sample.starts_with("PK\3\4")) {
    return Invalid(place,
                   " is not text but a zip archive, such as an .xlsx "
                   "or .docx file; save it as plain text or CSV");
  }
  const std::string guess = GuessEncoding(sample);
  if (has_nul || sample.find('\0') != kNowhere) {
    if (!guess.starts_with("UTF-16") && !guess.starts_with("UTF-32")) {
      return Invalid(place,
                     " holds binary data, not text; if it is UTF-16 without "
                     "its mark, try `encoding` utf-16le");
    }
  } else if (!encoding.empty()) {
    return Invalid(place, " is not valid ", encoding, "; check `encoding`");
  }
  if (guess.empty() || guess == "UTF-8") {
    return Invalid(place,
                   " is not valid UTF-8; mend it, or try `encoding` with the "
                   "file's own, such as windows-1252 or GB18030");
  }
  return Invalid(place, " is not valid UTF-8; it looks like ", guess,
                 ", so try `encoding` ", guess);
}

}  // namespace

LineReader::LineReader(std::unique_ptr<ByteSource> source, std::string name,
                       std::string encoding)
    : source_(std::move(source)),
      name_(std::move(name)),
      encoding_(std::move(encoding)) {}

absl::StatusOr<LineReader> LineReader::Open(const std::string& path,
                                            const std::string& encoding) {
  TD_ASSIGN_OR_RETURN(std::unique_ptr<ByteSource> source,
                      OpenText(path, encoding));
  return LineReader(std::move(source), DisplayName(path), encoding);
}

absl::StatusOr<LineReader> LineReader::FromBytes(std::string bytes,
                                                 const std::string& name,
                                                 const std::string& encoding) {
  TD_ASSIGN_OR_RETURN(std::unique_ptr<ByteSource> source,
                      OpenBytes(std::move(bytes), name, encoding));
  return LineReader(std::move(source), name, encoding);
}

absl::Status LineReader::Fill() {
  buffer_.erase(0, std::exchange(position_, 0));
  TD_ASSIGN_OR_RETURN(const bool more, source_->Read(buffer_));
  ended_ = !more;
  return absl::OkStatus();
}

// Returns the end of the next line, or kNowhere if more input must come first.
size_t LineReader::FindLineEnd() {
  size_t end = cr_ends_lines_ ? buffer_.find_first_of("\r\n", position_)
                              : buffer_.find('\n', position_);
  if (end != kNowhere) return end;
  if (!ended_ && buffer_.size() - position_ <= kMaxLineBytes) return kNowhere;
  if (lines_read_ == 0) {
    end = buffer_.find('\r', position_);
    cr_ends_lines_ = end != kNowhere;
  }
  return std::min(end, buffer_.size());
}

absl::StatusOr<bool> LineReader::Ready() {
  while (FindLineEnd() == kNowhere) {
    if (!source_->Ready()) return false;
    TD_RETURN_IF_ERROR(Fill());
  }
  return true;
}

absl::StatusOr<bool> LineReader::Next(std::string& line) {
  size_t end = FindLineEnd();
  for (; end == kNowhere; end = FindLineEnd()) TD_RETURN_IF_ERROR(Fill());
  if (position_ == buffer_.size()) return false;

  const std::string_view rest = std::string_view(buffer_).substr(position_);
  std::string_view text = rest.substr(0, end - position_);
  position_ = std::min(end + 1, buffer_.size());
  while (text.ends_with('\r')) text.remove_suffix(1);
  absl::ConsumePrefix(&text, "\ufeff");  // Files that were joined keep theirs.
  ++lines_read_;

  const std::string place = absl::StrCat(name_, " line ", lines_read_);
  if (text.size() > kMaxLineBytes && text.find('\0') == kNowhere) {
    return Invalid(place, " is longer than the limit of ", kMaxLineBytes >> 20,
                   " MiB a line; put each sentence or paragraph on its own");
  }
  TD_RETURN_IF_ERROR(CheckIsText(text, place, rest, encoding_));
  line.assign(text);
  return true;
}

absl::StatusOr<std::string_view> LineReader::Head() {
  while (!ended_ && buffer_.size() < kHeadBytes) TD_RETURN_IF_ERROR(Fill());
  return std::string_view(buffer_).substr(0, kHeadBytes);
}

absl::StatusOr<std::string_view> LineReader::HeadSoFar() {
  while (FindLineEnd() == kNowhere) TD_RETURN_IF_ERROR(Fill());
  return std::string_view(buffer_).substr(0, kHeadBytes);
}

absl::StatusOr<std::vector<std::string>> LineReader::RemainingLines() {
  std::vector<std::string> lines;
  for (std::string line;;) {
    TD_ASSIGN_OR_RETURN(const bool more, Next(line));
    if (!more) return lines;
    lines.push_back(line);
  }
}

absl::StatusOr<std::string> LineReader::Document(const DocumentKind& kind) {
  while (!ended_) {
    TD_RETURN_IF_ERROR(Fill());
    if (buffer_.size() > kind.max_bytes) {
      return Invalid(name_, " is larger than the limit of ",
                     kind.max_bytes >> 20, " MiB for ", kind.name, "; ",
                     kind.way_out);
    }
  }
  std::string text = std::exchange(buffer_, {});
  if (std::string declared(DeclaredEncoding(text));
      encoding_.empty() && !declared.empty() && !IsUtf8(text)) {
    // As browsers do. The two differ only where Latin-1 has control codes.
    if (absl::EqualsIgnoreCase(declared, "iso-8859-1"))
      declared = "windows-1252";
    TD_ASSIGN_OR_RETURN(text,
                        About(name_, ConvertToUtf8(std::move(text), declared)));
  }
  for (const std::string_view line : absl::StrSplit(text, '\n')) {
    TD_RETURN_IF_ERROR(CheckIsText(
        line, absl::StrCat(name_, " line ", ++lines_read_), line, encoding_));
  }
  return text;
}

}  // namespace tokendrop
