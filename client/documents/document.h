#ifndef TOKENDROP_CLIENT_DOCUMENTS_DOCUMENT_H_
#define TOKENDROP_CLIENT_DOCUMENTS_DOCUMENT_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "core/input/line_reader.h"
#include "core/names.h"
#include "core/text_options.h"

namespace tokendrop {

enum class InputFormat : uint8_t { kText, kHtml, kXliff, kPo, kSrt, kVtt };
inline constexpr EnumNames<InputFormat, 6> kInputFormatNames{
    "input format", {"text", "html", "xliff", "po", "srt", "vtt"}};

// Goes by the extension, under any ".gz".
InputFormat InputFormatOf(std::string_view path);

// A file with the places where translations go. All else stays byte for byte,
// but that the file becomes UTF-8.
struct Document {
  struct Slot {
    size_t begin = 0;  // What is replaced.
    size_t end = 0;
    std::string source;  // Empty for a change that needs no translation.
    std::function<std::string(const std::string& translation)> write;
  };

  std::string text;
  std::vector<Slot> slots;        // Apart from each other.
  Markup markup = Markup::kNone;  // Of the sources.
  int replaced = 0;               // Translations that the file had.

  // Replaces `part`, a view into `text`.
  void Set(std::string_view part, std::string value);

  // `translations` has one for each slot.
  std::string Fill(absl::Span<const std::string> translations) const;
};

struct DocumentOptions {
  std::string target_language;  // For an XLIFF file that names none.
  bool keep_translated = false;
};

// For any format but kText. Errors name the file.
absl::StatusOr<Document> ReadDocument(LineReader& reader, InputFormat format,
                                      const DocumentOptions& options);

}  // namespace tokendrop

#endif  // TOKENDROP_CLIENT_DOCUMENTS_DOCUMENT_H_
