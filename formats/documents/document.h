#ifndef TOKENDROP_FORMATS_DOCUMENTS_DOCUMENT_H_
#define TOKENDROP_FORMATS_DOCUMENTS_DOCUMENT_H_

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "api/options.h"
#include "formats/line_reader.h"

namespace tokendrop {

// A file with the places where translations go. All else stays byte for byte,
// but that the file becomes UTF-8.
struct ParsedDocument {
  struct Slot {
    size_t begin = 0;  // What is replaced.
    size_t end = 0;
    std::string source;  // Empty for a change that needs no translation.
    std::function<std::string(const std::string& translation)> write;

    // The slot whose translation `write` gets, if not this one's.
    std::optional<size_t> shares_with;
  };

  std::string text;
  std::vector<Slot> slots;        // Apart from each other.
  Markup markup = Markup::kNone;  // Of the sources.

  // A catalogue's entries that stay as they are, and those with slots.
  int kept = 0;
  int to_do = 0;

  // Of an update: the entries that both files translate, but differently.
  std::vector<std::string> conflicts;

  // Replaces `part`, a view into `text`.
  void Set(std::string_view part, std::string value);

  // `translations` has one for each slot.
  std::string Fill(absl::Span<const std::string> translations) const;
};

struct DocumentOptions {
  std::string target_language;  // Empty if unknown.

  // Gives a slot also to what a catalogue has translated already.
  bool replace_translated = false;

  // Unless it is empty or given, an XLIFF file that names another is refused.
  std::string source_language;

  // Whether the user has named each language, and not a model or a file.
  bool source_is_given = false;
  bool target_is_given = false;

  bool is_in_place = false;  // Whether the input is also the output.
};

struct CatalogueFormat;

// A kind of file to translate. formats.h has the table of them.
struct DocumentFormat {
  std::string_view name;
  std::string_view extensions;  // With a space between them.

  // Finds the slots of `document.text`. Null for plain text, which is
  // translated as it comes, and not as a document.
  absl::Status (*find_slots)(ParsedDocument& document,
                             const DocumentOptions& options) = nullptr;

  // Whether its sources and their translations are escaped as XML or HTML, even
  // if none of them needs it.
  bool is_escaped = false;

  // Null unless its files hold both sources and their translations.
  const CatalogueFormat* catalogue = nullptr;

  // Goes by the extension, under any ".gz". An unknown one means plain text.
  static const DocumentFormat& OfPath(std::string_view path);

  static absl::StatusOr<const DocumentFormat*> Find(std::string_view name);
  static std::vector<std::string_view> Names();

  bool IsPlainText() const { return find_slots == nullptr; }
  bool IsCatalogue() const { return catalogue != nullptr; }
};

struct DocumentText {
  std::string name;  // For errors.
  std::string text;  // In UTF-8.
};

absl::StatusOr<DocumentText> ReadDocumentText(LineReader& reader);

// The language that a catalogue is to be translated into by its own account.
// Empty if it names none, or that of its sources.
absl::StatusOr<std::string> RequestedLanguage(const DocumentText& catalogue,
                                              const DocumentFormat& format,
                                              const DocumentOptions& options);

// For any format but plain text. Errors name the file.
absl::StatusOr<ParsedDocument> ParseDocument(const DocumentText& input,
                                             const DocumentFormat& format,
                                             const DocumentOptions& options);

// The same for a catalogue, as an update of its `existing` translation. The
// result has the entries of `input`, and all that people have put into either
// file. Where both translate an entry, `existing` counts, unless it is less
// finished.
absl::StatusOr<ParsedDocument> ParseUpdate(const DocumentText& input,
                                           const DocumentText& existing,
                                           const DocumentFormat& format,
                                           const DocumentOptions& options);

}  // namespace tokendrop

#endif  // TOKENDROP_FORMATS_DOCUMENTS_DOCUMENT_H_
