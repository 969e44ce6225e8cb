// Decides what the languages that a catalogue names mean for a run.
//
//   It names              as the input                      as the output
//   none                  gets the target's name            the same
//   the target            stays as it is                    the same
//   its sources' own      is a template                     is refused
//   another               is a template, if the user chose  is refused
//                         the target and gives up nothing

#include "formats/catalogues/catalogue_language.h"

#include <re2/re2.h>

#include <algorithm>
#include <iterator>

#include "api/model_languages.h"
#include "base/language.h"
#include "base/status.h"
#include "base/unicode.h"
#include "text/tokens.h"

namespace tokendrop {
namespace {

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

// For a part that names another language than the target.
absl::Status CheckMayBeTemplate(const CataloguePart& part, bool is_output,
                                const DocumentOptions& options) {
  const bool gives_up_nothing =
      !part.holds_translations || options.replace_translated;
  if (!is_output && (IsInSourceLanguage(part, options) ||
                     (options.target_is_given && gives_up_nothing)))
    return absl::OkStatus();
  return MixesLanguages(part.target_language, part.holds_translations, options);
}

void Add(const std::vector<Edit>& more, std::vector<Edit>& edits) {
  std::ranges::copy(more, std::back_inserter(edits));
}

}  // namespace

absl::StatusOr<std::vector<CataloguePart>> PartsOf(
    const std::string& text, const CatalogueFormat& format) {
  TD_ASSIGN_OR_RETURN(std::vector<CataloguePart> parts, format.parts(text));
  for (CataloguePart& part : parts) {
    if (IsListed(part.target_language, "LANGUAGE LL LL_CC und"))
      part.target_language.clear();
  }
  return parts;
}

std::string LanguageAskedBy(const std::vector<CataloguePart>& parts,
                            const DocumentOptions& options) {
  for (const CataloguePart& part : parts) {
    if (!part.target_language.empty() && !IsInSourceLanguage(part, options))
      return part.target_language;
  }
  return "";
}

absl::StatusOr<std::string> InTargetLanguage(
    const std::string& text, const std::vector<CataloguePart>& parts,
    const CatalogueFormat& format, CatalogueRole role,
    const DocumentOptions& options) {
  const std::string& target = options.target_language;
  const std::string label = LabelOf(target, format);
  const bool is_output = role != CatalogueRole::kInput;
  std::vector<Edit> edits;
  for (const CataloguePart& part : parts) {
    TD_RETURN_IF_ERROR(CheckSourceLanguage(part.source_language, options));
    const bool is_named = !part.target_language.empty();
    if (is_named &&
        (target.empty() ? is_output || !IsInSourceLanguage(part, options)
                        : IsSameLanguage(part.target_language, target))) {
      const bool gains_region =
          !is_output && options.target_is_given &&
          CommonCode(target).size() > CommonCode(part.target_language).size();
      if (gains_region) Add(part.name(label, /*is_emptied=*/false), edits);
      continue;
    }
    if (is_named)
      TD_RETURN_IF_ERROR(CheckMayBeTemplate(part, is_output, options));
    if (label.empty() && part.needs_language) return LacksTargetLanguage();
    if (is_named || !label.empty())
      Add(part.name(label, is_named || !part.holds_translations), edits);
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

std::string LabelOf(const std::string& name, const CatalogueFormat& format) {
  // A locale such as "zh-Hans" or "no" stays as the user's project spells it.
  static const RE2 kLocale("[a-z]{2}([-_][A-Z][a-z]{3})?([-_][A-Z]{2})?");
  const char separator = format.before_region;
  std::string code = RE2::FullMatch(name, kLocale) ? name : CommonCode(name);
  std::ranges::replace(code, separator == '-' ? '_' : '-', separator);
  return code;
}

bool IsSameLanguage(const std::string& label, const std::string& language) {
  const std::optional<LanguageMatch> match = MatchLanguage(label, {language});
  return match && !match->other_region;
}

absl::Status CheckSourceLanguage(const std::string& label,
                                 const DocumentOptions& options) {
  const std::string& read = options.source_language;
  if (options.source_is_given ||
      CheckTextLanguages({read, ""}, {label, ""}).ok())
    return absl::OkStatus();
  return Invalid("its source language is ", Printable(label),
                 ", but the model reads ", Printable(read),
                 "; if the file is wrong, give `source_language`");
}

absl::Status MixesLanguages(const std::string& language, bool holds_any,
                            const DocumentOptions& options) {
  return Invalid(holds_any ? "it holds" : "it is for", " translations into ",
                 Printable(language), ", and the new ones would be in ",
                 Printable(options.target_language),
                 "; check `target_language` and the files' names");
}

absl::Status LacksTargetLanguage() {
  return Invalid(
      "it names no target language, and nor does the system; give "
      "`target_language`");
}

}  // namespace tokendrop
