#include "server/document_cost.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "formats/documents/document.h"

namespace tokendrop {
namespace {

bool IsGzip(std::string_view file) { return file.starts_with("\x1f\x8b"); }

// Each piece, code or node of a text starts with a sign. The first kind starts
// a paragraph, a cell or a pair of codes all by itself.
constexpr int64_t kForAnOpeningSign = 1300;
constexpr int64_t kForAnotherSign = 300;

int64_t BytesForSigns(std::string_view text) {
  int64_t bytes = 0;
  for (const char c : text) {
    if (absl::StrContains("\n\r\t<*_|~`[", c)) {
      bytes += kForAnOpeningSign;
    } else if (absl::ascii_ispunct(c)) {
      bytes += kForAnotherSign;
    }
  }
  return bytes;
}

}  // namespace

// Until it is decoded, a file is held as it came, as a copy and as UTF-8.
int64_t BytesToDecode(std::string_view file) {
  constexpr size_t kMostDeflateRatio = 1032;
  const size_t text = IsGzip(file) ? std::min(kMostDeflateRatio * file.size(),
                                              kMaxDocumentTextBytes)
                                   : file.size();
  return static_cast<int64_t>(3 * file.size() + 3 * text);
}

int64_t BytesToParse(const Document& document, int64_t bytes) {
  constexpr int64_t kForAZippedByte = 64;
  const absl::StatusOr<const DocumentFormat*> format =
      DocumentFormat::Of(document);
  if (format.ok() && (*format)->bytes == DocumentFormat::kPacked)
    return kForAZippedByte * bytes;
  // Subtitles are written word by word, as their lines are broken anew.
  const bool has_cues =
      format.ok() && ((*format)->name == "srt" || (*format)->name == "vtt");
  const int64_t for_a_byte = has_cues ? 48 : 16;
  if (IsGzip(document.content) || IsGzip(document.existing))
    return (for_a_byte + kForAnOpeningSign / 2) * bytes;
  return for_a_byte * bytes + BytesForSigns(document.content) +
         BytesForSigns(document.existing);
}

}  // namespace tokendrop
