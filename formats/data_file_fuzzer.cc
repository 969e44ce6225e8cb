// Whatever --data is given (TSV, CSV, JSON, TMX, XLIFF, PO or WMT XML, in any
// encoding) is refused, or gives sides of equal length whose segments are
// single lines.

#include "base/unicode.h"
#include "formats/parallel_text.h"
#include "testing/support/memory_file.h"

// libgettextpo leaves a few bytes of each file, and the names of its domains.
// NOLINTNEXTLINE(clang-diagnostic-reserved-identifier,readability-identifier-naming)
extern "C" const char* __lsan_default_suppressions() {
  return "leak:libgettextpo";
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const tokendrop::MemoryFile file(data, size);
  tokendrop::ReadOptions options;
  if (size % 2 == 0) options.columns.source_language = "en";
  if (size % 5 == 0) options.columns.target_language = "de-AT";
  options.source_only = size % 11 == 0;
  if (size % 7 == 0) options.has_header = size % 3 == 0;
  const auto read = tokendrop::ReadParallel({.data = file.path()}, options);
  if (!read.ok()) return 0;
  for (const tokendrop::Side& side : read->sides) {
    ABSL_CHECK_EQ(side.lines.size(), read->sides[0].lines.size());
    for (const std::string& line : side.lines) {
      ABSL_CHECK(tokendrop::IsUtf8(line) &&
                 line.find('\n') == std::string::npos);
    }
  }
  return 0;
}
