#include "engine/document.h"

#include "base/unicode.h"
#include "engine/batch_translator.h"
#include "formats/documents/document.h"

namespace tokendrop {
namespace {

absl::StatusOr<DocumentText> Decode(const std::string& name,
                                    const std::string& bytes,
                                    const std::string& encoding) {
  TD_ASSIGN_OR_RETURN(LineReader reader,
                      LineReader::FromBytes(bytes, name, encoding));
  return ReadDocumentText(reader);
}

absl::StatusOr<const DocumentFormat*> FormatOf(const Document& document) {
  const DocumentFormat* format = &DocumentFormat::OfPath(document.name);
  if (!document.format.empty()) {
    TD_ASSIGN_OR_RETURN(format, DocumentFormat::Find(document.format));
  }
  if (format->IsPlainText()) {
    return Invalid(
        document.name,
        " would be plain text; name its format, or translate it as texts");
  }
  if (document.existing.empty() || format->IsCatalogue()) return format;
  return Invalid(document.name, " is no catalogue, so it cannot update ",
                 document.existing_name);
}

// Leaves in `options` the languages that the result translates.
absl::StatusOr<System> OpenFor(const DocumentText& input,
                               const DocumentFormat& format,
                               const SystemOpener& open,
                               DocumentOptions& options) {
  std::string& target = options.target_language;
  if (format.IsCatalogue() && !options.target_is_given) {
    TD_ASSIGN_OR_RETURN(target, RequestedLanguage(input, format, options));
  }
  absl::StatusOr<System> system = open({options.source_language, target});
  if (!system.ok()) {
    if (options.target_is_given || target.empty()) return system;
    return About(absl::StrCat(input.name, " asks for ", Printable(target)),
                 system.status());
  }
  if (target.empty()) target = system->info.target_language;
  if (!options.source_is_given)
    options.source_language = system->direction.source;
  return system;
}

absl::StatusOr<ParsedDocument> Parse(const Document& document,
                                     const DocumentText& input,
                                     const DocumentFormat& format,
                                     const DocumentOptions& options) {
  if (document.existing.empty()) return ParseDocument(input, format, options);
  TD_ASSIGN_OR_RETURN(
      const DocumentText existing,
      About("cannot update the output",
            Decode(document.existing_name, document.existing, "")));
  return ParseUpdate(input, existing, format, options);
}

absl::StatusOr<TranslatedDocument> FillSlots(const ParsedDocument& parsed,
                                             const System& system,
                                             const SearchOptions& search,
                                             Observer* observer,
                                             const CallContext& call) {
  std::vector<std::string> sources;
  sources.reserve(parsed.slots.size());
  for (const ParsedDocument::Slot& slot : parsed.slots)
    sources.emplace_back(TrimBlank(slot.source));
  std::vector<std::string> texts;
  const auto take = [&](const std::vector<Translation>& translations) {
    for (const Translation& translation : translations) {
      // The spaces and line breaks at its ends stay, as gettext demands.
      std::string text = parsed.slots[texts.size()].source;
      const std::string_view core = TrimBlank(text);
      texts.push_back(text.replace(core.data() - text.data(), core.size(),
                                   translation.text));
    }
    if (observer != nullptr) {
      observer->OnProgress(
          {"translating", "texts", std::ssize(texts), std::ssize(sources)});
    }
    return absl::OkStatus();
  };
  TD_RETURN_IF_ERROR(take({}));  // The observer's clock starts.
  BatchTranslator translator(system, search, "text", take, call);
  TD_RETURN_IF_ERROR(translator.Add(sources));
  TD_RETURN_IF_ERROR(translator.Flush());
  return TranslatedDocument{parsed.Fill(texts), translator.Warnings(),
                            parsed.to_do, parsed.kept};
}

}  // namespace

absl::StatusOr<TranslatedDocument> TranslateDocument(
    const Document& document, const Direction& wanted,
    const SearchOptions& search, const SystemOpener& open, Observer* observer,
    const CallContext& call) {
  TD_ASSIGN_OR_RETURN(const DocumentFormat* format, FormatOf(document));
  TD_ASSIGN_OR_RETURN(
      const DocumentText input,
      Decode(document.name, document.content, document.encoding));
  DocumentOptions options{.target_language = wanted.target,
                          .replace_translated = document.replace_translated,
                          .source_language = wanted.source,
                          .source_is_given = !wanted.source.empty(),
                          .target_is_given = !wanted.target.empty(),
                          .is_in_place = document.is_in_place};
  TD_ASSIGN_OR_RETURN(System system, OpenFor(input, *format, open, options));
  TD_ASSIGN_OR_RETURN(const ParsedDocument parsed,
                      Parse(document, input, *format, options));
  const bool has_markup = parsed.markup != Markup::kNone;
  if (has_markup && system.is_outside) {
    return Invalid(input.name,
                   " has markup, which only a `model` or a `server` keeps");
  }
  if (format->is_escaped && !system.is_outside)
    system.handling.markup = has_markup ? parsed.markup : Markup::kXml;
  TD_ASSIGN_OR_RETURN(TranslatedDocument result,
                      FillSlots(parsed, system, search, observer, call));
  if (!parsed.conflicts.empty()) {
    result.warnings.insert(
        result.warnings.begin(),
        absl::StrCat("entries that ", input.name,
                     " translates otherwise: ", parsed.conflicts.size(),
                     ", the first being '", parsed.conflicts[0], "'; those of ",
                     document.existing_name, " are kept"));
  }
  return result;
}

}  // namespace tokendrop
