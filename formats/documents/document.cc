#include "formats/documents/document.h"

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "base/names.h"
#include "base/unicode.h"
#include "formats/documents/formats.h"
#include "formats/documents/structured.h"
#include "formats/file_format.h"
#include "text/tokens.h"

namespace tokendrop {

namespace {

size_t CountParts(const std::vector<Part>& parts) {
  size_t count = parts.size();
  for (const Part& part : parts) {
    for (const Branch& branch : part.branches)
      count += CountParts(branch.parts);
  }
  return count;
}

}  // namespace

bool HasWords(const std::vector<Part>& parts) {
  return std::ranges::any_of(parts, [](const Part& part) {
    return (part.kind == Part::kText && HasLetter(part.text)) ||
           std::ranges::any_of(part.branches, HasWords, &Branch::parts);
  });
}

std::string_view TakeTyped(const std::vector<Part>& parts,
                           std::string_view& text) {
  size_t size = 0;
  for (const Part& part : parts) size += Typed(part).size();
  const std::string_view typed = text.substr(0, size);
  text.remove_prefix(size);
  return typed;
}

const DocumentFormat& DocumentFormat::OfPath(std::string_view path) {
  const std::string extension = ExtensionOf(path);
  const std::string name = FileNameOf(path);
  for (const DocumentFormat& format : kDocumentFormats) {
    if (!extension.empty() && (IsListed(extension, format.extensions) ||
                               IsListed(name, format.extensions)))
      return format;
  }
  return kDocumentFormats[0];
}

absl::StatusOr<const DocumentFormat*> DocumentFormat::Of(
    const Document& document) {
  if (!document.format.empty()) return Find(document.format);
  const DocumentFormat& format = OfPath(document.name);
  if (!format.IsPlainText() ||
      IsListed(ExtensionOf(document.name), format.extensions))
    return &format;
  TD_RETURN_IF_ERROR(RefuseStructured(document.name, document.content));
  return Invalid("the name of ", document.name,
                 " tells no format; give `input_format` as one of ",
                 absl::StrJoin(Names(), ", "));
}

absl::StatusOr<const DocumentFormat*> DocumentFormat::Find(
    std::string_view name) {
  for (const DocumentFormat& format : kDocumentFormats) {
    if (format.name == name) return &format;
  }
  return UnknownName("input format", name, Names());
}

std::vector<std::string_view> DocumentFormat::Names() {
  std::vector<std::string_view> names;
  for (const DocumentFormat& format : kDocumentFormats)
    names.push_back(format.name);
  return names;
}

absl::StatusOr<size_t> ParsedDocument::AddPiece(Piece piece) {
  TD_RETURN_IF_ERROR(call.Check());
  if (pieces.size() == kMaxDocumentPieces) {
    return Invalid("it has more than the limit of ", kMaxDocumentPieces,
                   " paragraphs, cues or entries to translate; split it");
  }
  counted.parts += CountParts(piece.message.parts);
  if (counted.parts > kMaxDocumentParts) {
    return Invalid("it has more than the limit of ", kMaxDocumentParts,
                   " codes and runs of text; split it");
  }
  pieces.push_back(std::move(piece));
  return pieces.size() - 1;
}

void ParsedDocument::AddSlot(std::string_view part, Write write) {
  const size_t begin = OffsetOf(part, text);
  slots.push_back({begin, begin + part.size(), std::move(write)});
}

void ParsedDocument::Set(std::string_view part, std::string value) {
  AddSlot(part, [value = std::move(value)](absl::Span<Piece> /*pieces*/) {
    return value;
  });
}

absl::Status ParsedDocument::Add(
    std::string_view part, Message message,
    std::function<std::string(const Message&)> write) {
  TD_ASSIGN_OR_RETURN(const size_t index,
                      AddPiece({.message = std::move(message),
                                .line = LineOf(TrimBlank(part))}));
  AddSlot(part,
          [index, write = std::move(write)](
              absl::Span<Piece> all) -> std::optional<std::string> {
            if (!HasNewText(all[index].message.parts)) return std::nullopt;
            return write(all[index].message);
          });
  return absl::OkStatus();
}

int64_t ParsedDocument::LineOf(std::string_view part) {
  const auto ends_line = [this](size_t at) {
    return text[at] == '\n' || (text[at] == '\r' && text[at + 1] != '\n');
  };
  const size_t offset = OffsetOf(part, text);
  while (counted.offset < offset) counted.line += ends_line(counted.offset++);
  while (counted.offset > offset) counted.line -= ends_line(--counted.offset);
  return counted.line;
}

absl::StatusOr<std::string> ParsedDocument::Fill() {
  if (write_file) return write_file(absl::MakeSpan(pieces));
  const std::string_view all = text;
  std::vector<Edit> edits;
  if (has_mark) edits.push_back({all.substr(0, 0), "\ufeff"});
  for (const Slot& slot : slots) {
    TD_RETURN_IF_ERROR(call.Check());
    if (std::optional<std::string> written = slot.write(absl::MakeSpan(pieces)))
      edits.push_back(
          {all.substr(slot.begin, slot.end - slot.begin), *std::move(written)});
  }
  return Edited(all, std::move(edits));
}

absl::StatusOr<DocumentText> ReadDocumentText(LineReader& reader) {
  TD_ASSIGN_OR_RETURN(std::string text,
                      reader.Document({.name = "a document's text",
                                       .max_bytes = kMaxDocumentTextBytes,
                                       .way_out = "split it"}));
  if (IsBlank(text)) return Invalid(reader.name(), " is empty");
  return DocumentText{reader.name(), std::move(text), reader.has_mark()};
}

absl::StatusOr<DocumentText> DecodeDocument(const std::string& name,
                                            const std::string& bytes,
                                            const std::string& encoding,
                                            const DocumentFormat& format) {
  if (bytes.size() > kMaxDocumentBytes) {
    return Invalid(name, " is larger than the limit of ",
                   kMaxDocumentBytes >> 20, " MiB for a document");
  }
  if (format.bytes == DocumentFormat::kPacked) return DocumentText{name, bytes};
  TD_ASSIGN_OR_RETURN(LineReader reader,
                      LineReader::FromBytes(bytes, name, encoding));
  TD_ASSIGN_OR_RETURN(DocumentText decoded, ReadDocumentText(reader));
  if (format.bytes != DocumentFormat::kDeclared) return decoded;
  std::string& text = decoded.text;
  if (const std::string_view declared = DeclaredEncoding(text);
      !declared.empty() && !absl::EqualsIgnoreCase(declared, "utf-8")) {
    text.replace(OffsetOf(declared, text), declared.size(), "UTF-8");
  }
  return decoded;
}

absl::StatusOr<ParsedDocument> ParseDocument(const DocumentText& input,
                                             const DocumentFormat& format,
                                             const DocumentOptions& options) {
  if (format.IsCatalogue())
    return ParseCatalogue(input, *format.catalogue, options);
  ParsedDocument document{
      .text = input.text, .has_mark = input.has_mark, .call = options.call};
  TD_RETURN_IF_ERROR(About(input.name, format.find_slots(document, options)));
  return document;
}

}  // namespace tokendrop
