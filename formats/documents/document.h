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
#include "api/document.h"
#include "api/translator.h"
#include "formats/line_reader.h"
#include "text/message/message.h"

namespace tokendrop {

// Of any document. A DOCX's text is the XML of the parts that are translated.
inline constexpr size_t kMaxDocumentTextBytes = 30 << 20;
inline constexpr size_t kMaxDocumentPieces = 200'000;
inline constexpr size_t kMaxDocumentParts = 2'000'000;  // In all its messages.

// A file with what is to be translated, and the places where that goes. All
// else stays byte for byte, but that the file becomes UTF-8.
//
//   text     1\n00:01 --> 00:03\nI have never\n\n2\n00:03 --> 00:05\nseen it.
//   slots                       [----------]                     [------]
//   pieces   "I have never seen it."
struct ParsedDocument {
  // A paragraph, a cell, an entry or the like.
  struct Piece {
    Message message;  // The source. A slot's writer finds the translation here.

    // For its warnings; see DocumentWarning. A long `entry` is cut there.
    int64_t line = 0;
    std::string entry;

    // A writer may add to both. A remark is a whole warning about structure.
    std::vector<Warning> warnings;
    std::vector<std::string> remarks;

    bool was_cut = false;  // As Translation::source_was_cut.
  };

  // Gets all pieces, and gives nothing to keep the slot's bytes. Writers are
  // called once each, in the order in which they were added.
  using Write = std::function<std::optional<std::string>(absl::Span<Piece>)>;

  struct Slot {
    size_t begin = 0;  // What is replaced. Empty for an insertion.
    size_t end = 0;
    Write write;
  };

  std::string text;
  bool has_mark = false;  // Whether a byte-order mark goes before it.
  CallContext call;

  std::vector<Piece> pieces;
  std::vector<Slot> slots;  // Apart from each other.

  // For a packed file, in the place of `text` and `slots`.
  std::function<absl::StatusOr<std::string>(absl::Span<Piece>)> write_file;

  // What was found wrong before any translation, with no piece to bear it.
  std::vector<DocumentWarning> warnings;

  // A catalogue's entries that stay as they are, and those with slots.
  int kept = 0;
  int to_do = 0;

  // Of an update: the entries that both files translate, but differently.
  std::vector<std::string> conflicts;

  // Returns the piece's index. Fails past the limits, and once `call` is over.
  absl::StatusOr<size_t> AddPiece(Piece piece);

  // In these, `part` is a view into `text`.
  void AddSlot(std::string_view part, Write write);
  void Set(std::string_view part, std::string value);

  // A piece with one slot, which stays as it is if the system copies it.
  absl::Status Add(std::string_view part, Message message,
                   std::function<std::string(const Message&)> write);

  // The line that `part` starts in. The time grows with the distance from the
  // last part asked for. A line ends at LF, CR LF or CR.
  int64_t LineOf(std::string_view part);

  // The file, once `pieces` hold their translations.
  absl::StatusOr<std::string> Fill();

  // The state of AddPiece and LineOf.
  struct {
    size_t parts = 0;
    size_t offset = 0;
    int64_t line = 1;
  } counted;
};

// Whether `parts` have a letter to translate.
bool HasWords(const std::vector<Part>& parts);

// Takes `parts`, as they were typed, off the start of `text`.
std::string_view TakeTyped(const std::vector<Part>& parts,
                           std::string_view& text);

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

  Markup markup = Markup::kNone;  // Of the lines of plain text.

  // Document::admit, for a format that unpacks its files. May be empty.
  std::function<absl::Status(int64_t bytes)> admit;

  CallContext call;
};

struct CatalogueFormat;

// A kind of file to translate. formats.h has the table of them.
struct DocumentFormat {
  enum Bytes : uint8_t {
    kText,
    kDeclared,  // Text that may name its encoding, which then becomes UTF-8.
    kPacked,    // No text. `find_slots` unpacks it, and sets `write_file`.
  };

  std::string_view name;
  std::string_view extensions;  // Or whole names. A space lies between them.

  // Finds the pieces and the slots of `document.text`. Null for a catalogue.
  absl::Status (*find_slots)(ParsedDocument& document,
                             const DocumentOptions& options) = nullptr;

  Bytes bytes = kText;

  // Null unless a file's earlier translation can be updated.
  const CatalogueFormat* catalogue = nullptr;

  // Goes by the extension, under any ".gz". An unknown one means plain text.
  static const DocumentFormat& OfPath(std::string_view path);

  static absl::StatusOr<const DocumentFormat*> Find(std::string_view name);
  static std::vector<std::string_view> Names();

  // The format that `document` names, or else that of its name. Unlike OfPath,
  // this refuses a name that tells nothing.
  static absl::StatusOr<const DocumentFormat*> Of(const Document& document);

  bool IsPlainText() const { return name == "text"; }
  bool IsCatalogue() const { return catalogue != nullptr; }
};

struct DocumentText {
  std::string name;       // For errors.
  std::string text;       // In UTF-8, unless its format is packed.
  bool has_mark = false;  // Whether the file began with a byte-order mark.
};

absl::StatusOr<DocumentText> ReadDocumentText(LineReader& reader);

// For the `bytes` of a file. See OpenText for `encoding`.
absl::StatusOr<DocumentText> DecodeDocument(const std::string& name,
                                            const std::string& bytes,
                                            const std::string& encoding,
                                            const DocumentFormat& format);

// The language that a catalogue is to be translated into by its own account.
// Empty if it names none, or that of its sources.
absl::StatusOr<std::string> RequestedLanguage(const DocumentText& catalogue,
                                              const DocumentFormat& format,
                                              const DocumentOptions& options);

// Errors name the file.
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
