// Whatever --source is given (lines, SGML or IWSLT's XML, in any encoding) is
// refused, or gives valid lines that can be split into sentences and words.

#include "base/segmentation.h"
#include "base/unicode.h"
#include "formats/aligned_text.h"
#include "testing/support/memory_file.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const tokendrop::MemoryFile file(data, size);
  auto sides = tokendrop::ReadSides(file.path(), size % 8 == 0 ? "gbk" : "");
  if (!sides.ok() || !tokendrop::Align(*sides).ok()) return 0;
  for (const std::string& line : sides->back().lines) {
    ABSL_CHECK(tokendrop::IsUtf8(line) && line.find('\n') == std::string::npos);
    const auto sentences = tokendrop::SplitSentences(line, "en");
    ABSL_CHECK_EQ(sentences.empty(), tokendrop::IsBlank(line));
    for (const std::string_view sentence : sentences) {
      ABSL_CHECK(!tokendrop::SplitWords(sentence).empty());
    }
  }
  return 0;
}
