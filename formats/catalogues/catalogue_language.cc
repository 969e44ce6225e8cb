// Decides what the languages that a catalogue names mean for a run.
//
//   It names              as the input                      as the output
//   none                  gets the target's name            the same
//   the target            stays as it is                    the same
//   its sources' own      is a template                     is refused
//   another               is a template, if the user chose  is refused
//                         the target and gives up nothing

#include <re2/re2.h>

#include <algorithm>
#include <iterator>

#include "api/model_languages.h"
#include "base/language.h"
#include "base/status.h"
#include "base/unicode.h"
#include "formats/documents/formats.h"
#include "text/tokens.h"

namespace tokendrop {
namespace {

absl::StatusOr<std::vector<CataloguePart>> PartsOf(
    const std::string& text, const CatalogueFormat& format) {
  TD_ASSIGN_OR_RETURN(std::vector<CataloguePart> parts, format.parts(text));
  for (CataloguePart& part : parts) {
    // What templates have in place of a language.
    if (IsListed(part.target_language, "LANGUAGE LL LL_CC und"))
      part.target_language.clear();
  }
  return parts;
}

bool IsSameLanguage(const std::string& label, const std::string& language) {
  const std::optional<LanguageMatch> match = MatchLanguage(label, {language});
  return match && !match->other_region;
}

// Gettext's sources are English, unless someone knows better.
bool IsInSourceLanguage(const CataloguePart& part,
                        const DocumentOptions& options) {
  const std::string& named =
      options.source_is_given ? options.source_language : part.source_language;
  for (const std::string& source :
       {named, part.source_language, options.source_language}) {
    if (!CommonCode(source).empty())
      return IsSameLanguage(part.target_language, source);
  }
  return IsSameLanguage(part.target_language, "en");
}

// The code to write, with `separator` before a region. Empty if it is unknown.
std::string Label(const std::string& name, char separator) {
  // A locale such as "zh-Hans" or "no" stays as the user's project spells it.
  static const RE2 kLocale("[a-z]{2}([-_][A-Z][a-z]{3})?([-_][A-Z]{2})?");
  std::string code = RE2::FullMatch(name, kLocale) ? name : CommonCode(name);
  std::ranges::replace(code, separator == '-' ? '_' : '-', separator);
  return code;
}

absl::Status CheckSource(const CataloguePart& part,
                         const DocumentOptions& options) {
  const std::string& read = options.source_language;
  if (options.source_is_given ||
      CheckTextLanguages({read, ""}, {part.source_language, ""}).ok())
    return absl::OkStatus();
  return Invalid("its source language is ", Printable(part.source_language),
                 ", but the model reads ", Printable(read),
                 "; if the file is wrong, give `source_language`");
}

// For a part that names another language than the target.
absl::Status CheckMayBeTemplate(const CataloguePart& part, bool is_output,
                                const DocumentOptions& options) {
  const bool gives_up_nothing =
      !part.holds_translations || options.replace_translated;
  if (!is_output && (IsInSourceLanguage(part, options) ||
                     (options.target_is_given && gives_up_nothing)))
    return absl::OkStatus();
  return Invalid(part.holds_translations ? "it holds" : "it is for",
                 " translations into ", Printable(part.target_language),
                 ", and the new ones would be in ",
                 Printable(options.target_language),
                 "; check `target_language` and the files' names");
}

void Add(const std::vector<Edit>& more, std::vector<Edit>& edits) {
  std::ranges::copy(more, std::back_inserter(edits));
}

}  // namespace

absl::StatusOr<std::string> RequestedLanguage(const DocumentText& catalogue,
                                              const DocumentFormat& format,
                                              const DocumentOptions& options) {
  TD_ASSIGN_OR_RETURN(
      const std::vector<CataloguePart> parts,
      About(catalogue.name, PartsOf(catalogue.text, *format.catalogue)));
  for (const CataloguePart& part : parts) {
    if (!part.target_language.empty() && !IsInSourceLanguage(part, options))
      return part.target_language;
  }
  return "";
}

absl::StatusOr<std::string> InTargetLanguage(const std::string& text,
                                             const CatalogueFormat& format,
                                             CatalogueRole role,
                                             const DocumentOptions& options) {
  TD_ASSIGN_OR_RETURN(const std::vector<CataloguePart> parts,
                      PartsOf(text, format));
  const std::string& target = options.target_language;
  const std::string label = Label(target, format.before_region);
  const bool is_output = role != CatalogueRole::kInput;
  std::vector<Edit> edits;
  for (const CataloguePart& part : parts) {
    TD_RETURN_IF_ERROR(CheckSource(part, options));
    const bool is_named = !part.target_language.empty();
    if (is_named &&
        (target.empty() ? is_output || !IsInSourceLanguage(part, options)
                        : IsSameLanguage(part.target_language, target)))
      continue;
    if (is_named)
      TD_RETURN_IF_ERROR(CheckMayBeTemplate(part, is_output, options));
    if (label.empty() && part.needs_language) {
      return Invalid(
          "it names no target language, and nor does the system; give "
          "`target_language`");
    }
    if (is_named || !label.empty()) edits.push_back(part.name(label));
    if (is_named) {
      Add(part.without_translations, edits);
      continue;
    }
    // Among a person's translations in the output, a copy is one of them.
    if (role != CatalogueRole::kOutput || !part.holds_translations)
      Add(part.without_copies, edits);
    if (options.replace_translated) Add(part.obsolete_as_drafts, edits);
  }
  return Edited(text, std::move(edits));
}

}  // namespace tokendrop
