#ifndef TOKENDROP_API_DOCUMENT_H_
#define TOKENDROP_API_DOCUMENT_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"

namespace tokendrop {

// Of a file as it was saved, in any format. Its text has a lower limit.
inline constexpr size_t kMaxDocumentBytes = 128 << 20;

// A file to translate, such as a page, a catalogue or subtitles.
struct Document {
  // For messages, and to tell the format. It is never opened.
  std::string name = "the document";

  std::string content;  // The file's bytes, as it was saved.

  // For content that is not in UTF-8 and does not announce its own encoding.
  std::string encoding;

  // Such as "html", "po" or "docx". Empty goes by the extension of `name`.
  std::string format;

  // The bytes of a catalogue's earlier translation, or empty. The result then
  // keeps all that people have put into it.
  std::string existing;
  std::string existing_name = "the existing translation";

  // Also replaces what a catalogue has translated already.
  bool replace_translated = false;

  // Whether the result will replace `content`. A catalogue with translations
  // into another language is then refused, as those would be lost.
  bool is_in_place = false;

  // May be empty. It is told once how many bytes are about to be parsed, after
  // decoding and before any unpacking. Its error ends the call.
  std::function<absl::Status(int64_t bytes)> admit;
};

// A place in a document that a person should look at. All is valid UTF-8.
struct DocumentWarning {
  // The name of a Fault, or "cut" for a sentence that was too long for the
  // model, or "conflict" where two catalogues translate an entry differently.
  std::string kind;

  std::string text;  // The number, span or words concerned. May be empty.

  int64_t line = 0;  // In the input, from 1. 0 if there is none, as in DOCX.

  // A key, an id, a source text, "cue 12" or the like. May be empty.
  std::string entry;

  std::string
      message;  // The cause in words, with `text` and without the place.

  bool operator==(const DocumentWarning&) const = default;
};

// One line, such as "a.srt line 7 (cue 2): the translation repeats itself".
std::string Describe(const DocumentWarning& warning, std::string_view file);

struct TranslatedDocument {
  // All but the translations stays as it was, except that text becomes UTF-8.
  std::string content;

  std::string format;  // As given, or as the name chose it.

  std::vector<DocumentWarning> warnings;  // In the order of the file.

  // Of a catalogue's entries.
  int translated = 0;
  int kept = 0;
};

}  // namespace tokendrop

#endif  // TOKENDROP_API_DOCUMENT_H_
