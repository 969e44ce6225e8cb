// Whatever translate is given as HTML, XLIFF, PO or subtitles is refused, or
// has slots that lie apart, and is valid UTF-8 once they are filled. So is the
// update of a catalogue, whose two files are the halves around a form feed.

#include <algorithm>

#include "client/documents/document.h"
#include "core/unicode.h"
#include "testing/support/memory_file.h"

// libgettextpo does not free what it had read of a message with an error.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" const char* __lsan_default_suppressions() {
  return "leak:libgettextpo";
}

namespace tokendrop {
namespace {

void Check(Document document) {
  std::ranges::stable_sort(document.slots, {}, &Document::Slot::begin);
  std::vector<std::string> sources;
  size_t end = 0;
  for (const Document::Slot& slot : document.slots) {
    ABSL_CHECK(end <= slot.begin && slot.begin <= slot.end);
    ABSL_CHECK(IsUtf8(slot.source));
    end = slot.end;
    sources.push_back(slot.source);
  }
  ABSL_CHECK_LE(end, document.text.size());
  ABSL_CHECK(IsUtf8(document.Fill(sources)));
}

void CheckUpdate(const uint8_t* data, size_t size) {
  const size_t cut = std::find(data, data + size, '\f') - data;
  const size_t second = cut < size ? cut + 1 : 0;
  const MemoryFile fresh(data, cut);
  const MemoryFile old(data + second, size - second);
  for (const auto format : {InputFormat::kXliff, InputFormat::kPo}) {
    auto reader = LineReader::Open(fresh.path(), "");
    auto existing = LineReader::Open(old.path(), "");
    if (!reader.ok() || !existing.ok()) return;
    auto document =
        ReadUpdate(*reader, *existing, format, {.target_language = "de"});
    if (document.ok()) Check(*std::move(document));
  }
}

}  // namespace
}  // namespace tokendrop

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using enum tokendrop::InputFormat;
  const tokendrop::MemoryFile file(data, size);
  for (const auto format : {kHtml, kXliff, kPo, kSrt, kVtt}) {
    auto reader = tokendrop::LineReader::Open(file.path(), "");
    if (!reader.ok()) return 0;
    auto document = tokendrop::ReadDocument(
        *reader, format,
        {.target_language = "de", .replace_translated = size % 3 == 0});
    if (document.ok()) tokendrop::Check(*std::move(document));
  }
  tokendrop::CheckUpdate(data, size);
  return 0;
}
