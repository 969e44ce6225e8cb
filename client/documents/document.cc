#include "client/documents/document.h"

#include <re2/re2.h>

#include <algorithm>
#include <filesystem>
#include <numeric>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "client/documents/formats.h"
#include "core/text/markup.h"
#include "core/text/tokens.h"
#include "core/unicode.h"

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

absl::StatusOr<Document> ReadDocument(LineReader& reader, InputFormat format,
                                      const DocumentOptions& options) {
  Document document;
  TD_ASSIGN_OR_RETURN(document.text,
                      reader.Document({.name = "a document",
                                       .max_bytes = 30 << 20,
                                       .declared_encoding = DeclaredEncoding}));
  if (IsBlank(document.text)) return Invalid(reader.name(), " is empty");
  if (const std::string_view name = DeclaredEncoding(document.text);
      !name.empty() && !absl::EqualsIgnoreCase(name, "utf-8")) {
    document.text.replace(OffsetOf(name, document.text), name.size(), "UTF-8");
  }
  TD_RETURN_IF_ERROR(
      About(reader.name(), FindSlots(document, format, options)));
  return document;
}

absl::StatusOr<Document> ReadUpdate(LineReader& reader, LineReader& existing,
                                    InputFormat format,
                                    const DocumentOptions& options) {
  TD_ASSIGN_OR_RETURN(const Document fresh,
                      ReadDocument(reader, format, options));
  TD_ASSIGN_OR_RETURN(const Document old,
                      About("cannot update the output",
                            ReadDocument(existing, format, options)));
  TD_ASSIGN_OR_RETURN(
      Updated updated,
      About(existing.name(), format == InputFormat::kPo
                                 ? UpdatePo(fresh.text, old.text)
                                 : UpdateXliff(fresh.text, old.text)));
  Document document{.text = std::move(updated.text)};
  if (!options.replace_translated)
    document.conflicts = std::move(updated.conflicts);
  TD_RETURN_IF_ERROR(About("the update of " + existing.name(),
                           FindSlots(document, format, options)));
  return document;
}

}  // namespace tokendrop
