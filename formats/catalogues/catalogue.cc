#include "formats/catalogues/catalogue.h"

#include <unordered_map>

#include "base/language.h"
#include "base/status.h"
#include "formats/catalogues/catalogue_language.h"
#include "formats/catalogues/keyed.h"
#include "formats/documents/formats.h"
#include "text/tokens.h"

namespace tokendrop {
namespace {

using EntryLines = std::unordered_map<std::string, int64_t>;

// The input, as InTargetLanguage leaves it. Its entries keep their own lines
// for warnings, whatever a new header or an update does to them.
struct PreparedInput {
  std::string text;
  EntryLines lines;
};

absl::StatusOr<PreparedInput> Prepare(const DocumentText& input,
                                      const CatalogueFormat& format,
                                      const DocumentOptions& options) {
  TD_ASSIGN_OR_RETURN(std::vector<CataloguePart> parts,
                      PartsOf(input.text, format));
  PreparedInput prepared;
  ParsedDocument counter{.text = input.text};
  for (CataloguePart& part : parts) {
    for (auto& [name, place] : part.entries) {
      const std::string_view all = counter.text;
      prepared.lines.try_emplace(
          std::move(name),
          counter.LineOf(all.substr(OffsetOf(place, input.text))));
    }
  }
  const CatalogueRole role =
      options.is_in_place ? CatalogueRole::kBoth : CatalogueRole::kInput;
  TD_ASSIGN_OR_RETURN(prepared.text, InTargetLanguage(input.text, parts, format,
                                                      role, options));
  return prepared;
}

// Leaves in `options` the region that the output names, which the input then
// must not contradict.
absl::StatusOr<std::string> PrepareOutput(const DocumentText& existing,
                                          const CatalogueFormat& format,
                                          DocumentOptions& options) {
  TD_ASSIGN_OR_RETURN(const std::vector<CataloguePart> parts,
                      PartsOf(existing.text, format));
  TD_ASSIGN_OR_RETURN(std::string text,
                      InTargetLanguage(existing.text, parts, format,
                                       CatalogueRole::kOutput, options));
  const std::string label = LanguageAskedBy(parts, options);
  if (CommonCode(label).size() > CommonCode(options.target_language).size())
    options.target_language = label;
  return text;
}

absl::Status FindEntries(ParsedDocument& document, const EntryLines& lines,
                         const CatalogueFormat& format,
                         const DocumentOptions& options) {
  TD_RETURN_IF_ERROR(format.find_slots(document, options));
  for (ParsedDocument::Piece& piece : document.pieces) {
    if (const auto found = lines.find(piece.entry); found != lines.end())
      piece.line = found->second;
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::string> RequestedLanguage(const DocumentText& catalogue,
                                              const DocumentFormat& format,
                                              const DocumentOptions& options) {
  if (format.catalogue->keyed != nullptr) return "";
  TD_ASSIGN_OR_RETURN(
      const std::vector<CataloguePart> parts,
      About(catalogue.name, PartsOf(catalogue.text, *format.catalogue)));
  return LanguageAskedBy(parts, options);
}

absl::StatusOr<ParsedDocument> ParseCatalogue(const DocumentText& input,
                                              const CatalogueFormat& format,
                                              const DocumentOptions& options) {
  if (format.keyed != nullptr)
    return ParseKeyed(input, nullptr, format, options);
  TD_ASSIGN_OR_RETURN(PreparedInput fresh,
                      About(input.name, Prepare(input, format, options)));
  ParsedDocument document{.text = std::move(fresh.text),
                          .has_mark = input.has_mark,
                          .call = options.call};
  TD_RETURN_IF_ERROR(
      About(input.name, FindEntries(document, fresh.lines, format, options)));
  return document;
}

absl::StatusOr<ParsedDocument> ParseUpdate(const DocumentText& input,
                                           const DocumentText& existing,
                                           const DocumentFormat& format,
                                           const DocumentOptions& options) {
  const CatalogueFormat& kind = *format.catalogue;
  if (kind.keyed != nullptr) return ParseKeyed(input, &existing, kind, options);
  DocumentOptions narrowed = options;
  narrowed.is_in_place = false;
  TD_ASSIGN_OR_RETURN(const std::string old,
                      About("cannot update the output: " + existing.name,
                            PrepareOutput(existing, kind, narrowed)));
  TD_RETURN_IF_ERROR(options.call.Check());
  TD_ASSIGN_OR_RETURN(const PreparedInput fresh,
                      About(input.name, Prepare(input, kind, narrowed)));
  TD_RETURN_IF_ERROR(options.call.Check());
  TD_ASSIGN_OR_RETURN(Updated updated,
                      About(existing.name, kind.update(fresh.text, old)));
  ParsedDocument document{.text = std::move(updated.text),
                          .has_mark = existing.has_mark,
                          .call = options.call};
  if (!options.replace_translated)
    document.conflicts = std::move(updated.conflicts);
  TD_RETURN_IF_ERROR(About("the update of " + existing.name,
                           FindEntries(document, fresh.lines, kind, narrowed)));
  return document;
}

}  // namespace tokendrop
