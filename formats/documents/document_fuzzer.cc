// Whatever translate is given as HTML, XLIFF, PO or subtitles is refused, or
// has slots that lie apart, and is valid UTF-8 once they are filled. So is the
// update of a catalogue, whose two files are the halves around a form feed.

#include <algorithm>

#include "base/unicode.h"
#include "formats/documents/formats.h"
#include "testing/support/memory_file.h"

// libgettextpo does not free what it had read of a message with an error.
// NOLINTNEXTLINE(clang-diagnostic-reserved-identifier,readability-identifier-naming)
extern "C" const char* __lsan_default_suppressions() {
  return "leak:libgettextpo";
}

namespace tokendrop {
namespace {

void Check(ParsedDocument document) {
  ABSL_CHECK(IsUtf8(*document.Fill()));
  std::ranges::stable_sort(document.slots, {}, &ParsedDocument::Slot::begin);
  size_t end = 0;
  for (const ParsedDocument::Slot& slot : document.slots) {
    ABSL_CHECK(end <= slot.begin && slot.begin <= slot.end);
    end = slot.end;
  }
  ABSL_CHECK_LE(end, document.text.size());
}

absl::StatusOr<DocumentText> Read(const uint8_t* data, size_t size) {
  const MemoryFile file(data, size);
  absl::StatusOr<LineReader> reader = LineReader::Open(file.path(), "");
  if (!reader.ok()) return reader.status();
  return ReadDocumentText(*reader);
}

DocumentOptions Options(size_t size) {
  return {.target_language = "de",
          .replace_translated = size % 3 == 0,
          .target_is_given = true};
}

void CheckUpdate(const uint8_t* data, size_t size) {
  const size_t cut = std::find(data, data + size, '\f') - data;
  const size_t second = cut < size ? cut + 1 : 0;
  const auto fresh = Read(data, cut);
  const auto old = Read(data + second, size - second);
  if (!fresh.ok() || !old.ok()) return;
  for (const DocumentFormat& format : kDocumentFormats) {
    if (!format.IsCatalogue()) continue;
    auto document = ParseUpdate(*fresh, *old, format, Options(size));
    if (document.ok()) Check(*std::move(document));
  }
}

}  // namespace
}  // namespace tokendrop

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  tokendrop::CheckUpdate(data, size);
  const auto text = tokendrop::Read(data, size);
  if (!text.ok()) return 0;
  for (const auto& format : tokendrop::kDocumentFormats) {
    if (format.IsPlainText()) continue;
    auto document =
        tokendrop::ParseDocument(*text, format, tokendrop::Options(size));
    if (document.ok()) tokendrop::Check(*std::move(document));
  }
  return 0;
}
