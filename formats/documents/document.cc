#include "formats/documents/document.h"

#include <filesystem>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "base/language.h"
#include "base/names.h"
#include "base/unicode.h"
#include "formats/documents/formats.h"
#include "formats/file_format.h"
#include "text/markup.h"
#include "text/tokens.h"

namespace tokendrop {

absl::Status FindHtmlSlots(ParsedDocument& document,
                           const DocumentOptions& /*options*/) {
  document.markup = Markup::kHtml;
  TD_RETURN_IF_ERROR(FindTags(document.text, Markup::kHtml).status());
  const std::string_view body = TrimBlank(document.text);
  const size_t begin = OffsetOf(body, document.text);
  document.slots.push_back(
      {begin, begin + body.size(), std::string(body), std::identity()});
  return absl::OkStatus();
}

const DocumentFormat& DocumentFormat::OfPath(std::string_view path) {
  const std::string name = absl::AsciiStrToLower(path);
  const std::string extension =
      std::filesystem::path(absl::StripSuffix(name, ".gz"))
          .extension()
          .string();
  for (const DocumentFormat& format : kDocumentFormats) {
    if (!extension.empty() && IsListed(extension, format.extensions))
      return format;
  }
  return kDocumentFormats[0];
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

void ParsedDocument::Set(std::string_view part, std::string value) {
  const size_t begin = OffsetOf(part, text);
  slots.push_back({.begin = begin,
                   .end = begin + part.size(),
                   .write = [value = std::move(value)](const std::string&) {
                     return value;
                   }});
}

std::string ParsedDocument::Fill(
    absl::Span<const std::string> translations) const {
  std::vector<Edit> edits;
  for (size_t i = 0; i < slots.size(); ++i) {
    const Slot& slot = slots[i];
    edits.push_back(
        {std::string_view(text).substr(slot.begin, slot.end - slot.begin),
         slot.write(translations[slot.shares_with.value_or(i)])});
  }
  return Edited(text, std::move(edits));
}

absl::StatusOr<DocumentText> ReadDocumentText(LineReader& reader) {
  TD_ASSIGN_OR_RETURN(
      std::string text,
      reader.Document({.name = "a document", .max_bytes = 30 << 20}));
  if (IsBlank(text)) return Invalid(reader.name(), " is empty");
  if (const std::string_view name = DeclaredEncoding(text);
      !name.empty() && !absl::EqualsIgnoreCase(name, "utf-8")) {
    text.replace(OffsetOf(name, text), name.size(), "UTF-8");
  }
  return DocumentText{reader.name(), std::move(text)};
}

absl::StatusOr<ParsedDocument> ParseDocument(const DocumentText& input,
                                             const DocumentFormat& format,
                                             const DocumentOptions& options) {
  ParsedDocument document{.text = input.text};
  if (format.IsCatalogue()) {
    const CatalogueRole role =
        options.is_in_place ? CatalogueRole::kBoth : CatalogueRole::kInput;
    TD_ASSIGN_OR_RETURN(
        document.text,
        About(input.name,
              InTargetLanguage(input.text, *format.catalogue, role, options)));
  }
  TD_RETURN_IF_ERROR(About(input.name, format.find_slots(document, options)));
  return document;
}

absl::StatusOr<ParsedDocument> ParseUpdate(const DocumentText& input,
                                           const DocumentText& existing,
                                           const DocumentFormat& format,
                                           const DocumentOptions& options) {
  TD_ASSIGN_OR_RETURN(const std::string old,
                      About("cannot update the output: " + existing.name,
                            InTargetLanguage(existing.text, *format.catalogue,
                                             CatalogueRole::kOutput, options)));
  // The output may name a region, which the input then must not contradict.
  DocumentOptions narrowed = options;
  TD_ASSIGN_OR_RETURN(const std::string label,
                      RequestedLanguage(existing, format, options));
  if (CommonCode(label).size() > CommonCode(options.target_language).size())
    narrowed.target_language = label;
  TD_ASSIGN_OR_RETURN(
      const std::string fresh,
      About(input.name, InTargetLanguage(input.text, *format.catalogue,
                                         CatalogueRole::kInput, narrowed)));
  TD_ASSIGN_OR_RETURN(
      Updated updated,
      About(existing.name, format.catalogue->update(fresh, old)));
  ParsedDocument document{.text = std::move(updated.text)};
  if (!options.replace_translated)
    document.conflicts = std::move(updated.conflicts);
  TD_RETURN_IF_ERROR(About("the update of " + existing.name,
                           format.find_slots(document, options)));
  return document;
}

}  // namespace tokendrop
