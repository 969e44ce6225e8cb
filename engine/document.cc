#include "engine/document.h"

#include <algorithm>
#include <array>

#include "base/detect_language.h"
#include "base/language.h"
#include "base/unicode.h"
#include "engine/translate_messages.h"
#include "formats/documents/document.h"
#include "formats/documents/structured.h"
#include "text/handling/prose.h"

namespace tokendrop {
namespace {

// For each Fault.
constexpr auto kCauses = std::to_array<std::string_view>(
    {"the translation lost or changed a number",
     "a placeholder, a tag or a term may be out of place",
     "the translation repeats itself", "it came back untranslated",
     "the translation has a very odd length", "the translation collapsed",
     "the translation changed a unit or a currency",
     "the translation seems to leave something out",
     "it was translated in pieces, or not at all, to keep its codes",
     "it is in another language, or came back in one"});
static_assert(kCauses.size() == kFaultNames.names.size());

// What the parsers need, before any system is opened.
struct DecodedFiles {
  const DocumentFormat* format = nullptr;
  DocumentText input;
  std::optional<DocumentText> existing;
};

absl::StatusOr<DecodedFiles> Decode(const Document& document) {
  DecodedFiles files;
  TD_ASSIGN_OR_RETURN(files.format, DocumentFormat::Of(document));
  const DocumentFormat& format = *files.format;
  if (!document.existing.empty() && !format.IsCatalogue()) {
    return Invalid(document.name, " is no catalogue, so it cannot update ",
                   document.existing_name);
  }
  TD_ASSIGN_OR_RETURN(files.input,
                      DecodeDocument(document.name, document.content,
                                     document.encoding, format));
  if (format.IsPlainText() && document.format.empty())
    TD_RETURN_IF_ERROR(RefuseStructured(document.name, files.input.text));
  int64_t bytes = std::ssize(files.input.text);
  if (!document.existing.empty()) {
    TD_ASSIGN_OR_RETURN(files.existing,
                        About("cannot update the output",
                              DecodeDocument(document.existing_name,
                                             document.existing, "", format)));
    bytes += std::ssize(files.existing->text);
  }
  if (document.admit && format.bytes != DocumentFormat::kPacked)
    TD_RETURN_IF_ERROR(document.admit(bytes));
  return files;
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
  if (!options.source_is_given && !system->is_outside)
    options.source_language = system->info.source_language;
  return system;
}

// Pieces from all over a document, as its start may be unlike the rest. Empty
// if it cannot be parsed, which is reported once its languages are known.
std::string SampleOf(const DecodedFiles& files, DocumentOptions options) {
  constexpr size_t kMostPieces = 40;
  constexpr size_t kBytesOfAPiece = 200;
  options.replace_translated = true;
  absl::StatusOr<ParsedDocument> parsed =
      ParseDocument(files.input, *files.format, options);
  std::string sample;
  if (!parsed.ok()) return sample;
  const size_t step = (parsed->pieces.size() / kMostPieces) + 1;
  for (size_t i = 0; i < parsed->pieces.size(); i += step) {
    const std::string prose =
        ProseOf(std::move(parsed->pieces[i].message), options.call);
    absl::StrAppend(
        &sample, prose.substr(0, StartOfCharacter(prose, kBytesOfAPiece)), " ");
  }
  return sample;
}

// As OpenFor. Where the whole document is plainly in one language, its short
// labels are taken to be in that too.
absl::StatusOr<System> OpenForDetected(const DecodedFiles& files,
                                       const SystemOpener& open,
                                       DocumentOptions& options) {
  options.source_language.clear();
  options.source_is_given = false;
  const DetectedLanguage found = DetectLanguage(SampleOf(files, options), "");
  const auto open_either = [&](const Direction& wanted) {
    if (found.is_plain && !MatchLanguage(wanted.target, {found.code})) {
      absl::StatusOr<System> system = open({found.code, wanted.target});
      if (!absl::IsInvalidArgument(system.status())) return system;
    }
    return open({std::string(kAutoLanguage), wanted.target});
  };
  return OpenFor(files.input, *files.format, open_either, options);
}

absl::StatusOr<ParsedDocument> Parse(const DecodedFiles& files,
                                     const DocumentOptions& options) {
  if (!files.existing)
    return ParseDocument(files.input, *files.format, options);
  TD_ASSIGN_OR_RETURN(
      ParsedDocument parsed,
      ParseUpdate(files.input, *files.existing, *files.format, options));
  if (parsed.conflicts.empty()) return parsed;
  parsed.warnings.push_back(
      {.kind = "conflict",
       .text = parsed.conflicts[0],
       .message = absl::StrCat(
           "entries that it translates otherwise: ", parsed.conflicts.size(),
           ", the first being '", parsed.conflicts[0], "'; those of ",
           files.existing->name, " are kept")});
  return parsed;
}

DocumentWarning WarningAt(const ParsedDocument::Piece& piece, std::string kind,
                          std::string_view cause, std::string text) {
  constexpr size_t kMostEntryBytes = 100;
  std::string entry = piece.entry;
  if (entry.size() > kMostEntryBytes)
    entry = entry.substr(0, StartOfCharacter(entry, kMostEntryBytes)) + "…";
  std::string message(cause);
  if (!text.empty()) absl::StrAppend(&message, ": '", text, "'");
  return {std::move(kind), std::move(text), piece.line, std::move(entry),
          std::move(message)};
}

// Leaves the translations in the pieces.
absl::Status TranslatePieces(ParsedDocument& parsed, const System& system,
                             const SearchOptions& search, Observer* observer) {
  std::vector<Message> sources;
  sources.reserve(parsed.pieces.size());
  for (ParsedDocument::Piece& piece : parsed.pieces)
    sources.push_back(std::move(piece.message));
  TD_ASSIGN_OR_RETURN(std::vector<TranslatedMessage> translations,
                      TranslateMessages(std::move(sources), system, search,
                                        observer, parsed.call));
  auto next = parsed.pieces.begin();
  for (TranslatedMessage& translation : translations) {
    ParsedDocument::Piece& piece = *next++;
    piece.message = std::move(translation.message);
    std::ranges::move(translation.warnings, std::back_inserter(piece.warnings));
    piece.was_cut = translation.was_cut;
  }
  return absl::OkStatus();
}

void AddWarnings(const ParsedDocument::Piece& piece,
                 std::vector<DocumentWarning>& all) {
  for (const Warning& warning : piece.warnings) {
    all.push_back(WarningAt(piece, kFaultNames.Name(warning.kind),
                            kCauses[static_cast<size_t>(warning.kind)],
                            warning.text));
  }
  for (const std::string& remark : piece.remarks)
    all.push_back(
        WarningAt(piece, kFaultNames.Name(Fault::kStructure), remark, ""));
  if (piece.was_cut) {
    all.push_back(WarningAt(
        piece, "cut",
        "a sentence was too long for the model, and was translated in parts",
        ""));
  }
}

absl::StatusOr<TranslatedDocument> Finish(ParsedDocument& parsed,
                                          const System& system,
                                          const SearchOptions& search,
                                          Observer* observer) {
  TD_RETURN_IF_ERROR(TranslatePieces(parsed, system, search, observer));
  TranslatedDocument result{.translated = parsed.to_do, .kept = parsed.kept};
  TD_ASSIGN_OR_RETURN(result.content, parsed.Fill());
  result.warnings = std::move(parsed.warnings);
  for (const ParsedDocument::Piece& piece : parsed.pieces)
    AddWarnings(piece, result.warnings);
  std::ranges::stable_sort(result.warnings, {}, &DocumentWarning::line);
  return result;
}

}  // namespace

absl::StatusOr<TranslatedDocument> TranslateDocument(
    const Document& document, const Direction& wanted,
    const SearchOptions& search, const SystemOpener& open, Observer* observer,
    const CallContext& call) {
  TD_RETURN_IF_ERROR(call.Check());
  TD_ASSIGN_OR_RETURN(DecodedFiles files, Decode(document));
  const DocumentFormat& format = *files.format;
  DocumentOptions options{.target_language = wanted.target,
                          .replace_translated = document.replace_translated,
                          .source_language = wanted.source,
                          .source_is_given = !wanted.source.empty(),
                          .target_is_given = !wanted.target.empty(),
                          .is_in_place = document.is_in_place,
                          .admit = document.admit,
                          .call = call};
  TD_ASSIGN_OR_RETURN(const System system,
                      wanted.source == kAutoLanguage
                          ? OpenForDetected(files, open, options)
                          : OpenFor(files.input, format, open, options));
  options.markup = system.handling.markup;
  TD_ASSIGN_OR_RETURN(ParsedDocument parsed,
                      Parse(std::exchange(files, {}), options));
  if (parsed.pieces.empty() && !format.IsCatalogue()) {
    parsed.warnings.push_back({.kind = kFaultNames.Name(Fault::kCopies),
                               .message = "it has no text to translate"});
  }
  absl::StatusOr<TranslatedDocument> result =
      Finish(parsed, system, search, observer);
  if (result.ok()) {
    result->format = format.name;
  } else if (observer != nullptr) {
    for (const DocumentWarning& warning : parsed.warnings)
      observer->OnWarning(Describe(warning, document.name));
  }
  return result;
}

}  // namespace tokendrop
