#include "formats/documents/document.h"

#include <re2/re2.h>

#include <algorithm>
#include <filesystem>
#include <numeric>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "base/language.h"
#include "base/unicode.h"
#include "formats/documents/formats.h"
#include "text/markup.h"
#include "text/tokens.h"

namespace tokendrop {
namespace {

// As an XML declaration, a <meta> tag or the header of a catalogue gives it.
std::string_view DeclaredEncoding(std::string_view text) {
  static const RE2 kDeclaration(
      R"((?i)(?:<\?xml[^>]*encoding|<meta[^>]*charset|"Content-Type:[^"]*charset)\s*=\s*["']?([\w-]+))",
      RE2::Latin1);
  std::string_view name;
  RE2::PartialMatch(text.substr(0, 1 << 16), kDeclaration, &name);
  return name;
}

absl::Status FindSlots(Document& document, InputFormat format,
                       const DocumentOptions& options) {
  if (format == InputFormat::kXliff) return FindXliffSlots(document, options);
  if (format == InputFormat::kPo) return FindPoSlots(document, options);
  if (format != InputFormat::kHtml) return FindCues(document, format);
  document.markup = Markup::kHtml;
  TD_RETURN_IF_ERROR(FindTags(document.text, Markup::kHtml).status());
  const std::string_view body = TrimBlank(document.text);
  const size_t begin = OffsetOf(body, document.text);
  document.slots.push_back(
      {begin, begin + body.size(), std::string(body), std::identity()});
  return absl::OkStatus();
}

}  // namespace

InputFormat InputFormatOf(std::string_view path) {
  const std::string name = absl::AsciiStrToLower(path);
  const std::string extension =
      std::filesystem::path(absl::StripSuffix(name, ".gz"))
          .extension()
          .string();
  if (extension == ".htm") return InputFormat::kHtml;
  if (extension == ".xlf") return InputFormat::kXliff;
  if (extension == ".pot") return InputFormat::kPo;
  return kInputFormatNames.Parse(absl::StripPrefix(extension, "."))
      .value_or(InputFormat::kText);
}

void Document::Set(std::string_view part, std::string value) {
  const size_t begin = OffsetOf(part, text);
  slots.push_back({.begin = begin,
                   .end = begin + part.size(),
                   .write = [value = std::move(value)](const std::string&) {
                     return value;
                   }});
}

std::string Document::Fill(absl::Span<const std::string> translations) const {
  std::vector<size_t> order(slots.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {},
                           [this](size_t i) { return slots[i].begin; });
  std::string result;
  size_t at = 0;
  for (const size_t i : order) {
    absl::StrAppend(
        &result, text.substr(at, slots[i].begin - at),
        slots[i].write(translations[slots[i].shares_with.value_or(i)]));
    at = slots[i].end;
  }
  return result.append(text, at);
}

absl::StatusOr<DocumentText> ReadDocumentText(LineReader& reader) {
  TD_ASSIGN_OR_RETURN(std::string text,
                      reader.Document({.name = "a document",
                                       .max_bytes = 30 << 20,
                                       .declared_encoding = DeclaredEncoding}));
  if (IsBlank(text)) return Invalid(reader.name(), " is empty");
  if (const std::string_view name = DeclaredEncoding(text);
      !name.empty() && !absl::EqualsIgnoreCase(name, "utf-8")) {
    text.replace(OffsetOf(name, text), name.size(), "UTF-8");
  }
  return DocumentText{reader.name(), std::move(text)};
}

absl::StatusOr<Document> ParseDocument(const DocumentText& input,
                                       InputFormat format,
                                       const DocumentOptions& options) {
  Document document{.text = input.text};
  if (IsCatalogue(format)) {
    const CatalogueRole role =
        options.is_in_place ? CatalogueRole::kBoth : CatalogueRole::kInput;
    TD_ASSIGN_OR_RETURN(
        document.text,
        About(input.name, InTargetLanguage(input.text, format, role, options)));
  }
  TD_RETURN_IF_ERROR(About(input.name, FindSlots(document, format, options)));
  return document;
}

absl::StatusOr<Document> ParseUpdate(const DocumentText& input,
                                     const DocumentText& existing,
                                     InputFormat format,
                                     const DocumentOptions& options) {
  TD_ASSIGN_OR_RETURN(const std::string old,
                      About("cannot update the output: " + existing.name,
                            InTargetLanguage(existing.text, format,
                                             CatalogueRole::kOutput, options)));
  // The output may name a region, which the input then must not contradict.
  DocumentOptions narrowed = options;
  TD_ASSIGN_OR_RETURN(const std::string label,
                      RequestedLanguage(existing, format, options));
  if (CommonCode(label).size() > CommonCode(options.target_language).size())
    narrowed.target_language = label;
  TD_ASSIGN_OR_RETURN(
      const std::string fresh,
      About(input.name, InTargetLanguage(input.text, format,
                                         CatalogueRole::kInput, narrowed)));
  TD_ASSIGN_OR_RETURN(Updated updated,
                      About(existing.name, format == InputFormat::kPo
                                               ? UpdatePo(fresh, old)
                                               : UpdateXliff(fresh, old)));
  Document document{.text = std::move(updated.text)};
  if (!options.replace_translated)
    document.conflicts = std::move(updated.conflicts);
  TD_RETURN_IF_ERROR(About("the update of " + existing.name,
                           FindSlots(document, format, options)));
  return document;
}

}  // namespace tokendrop
