#include "base/segmentation.h"

#include <unicode/brkiter.h>
#include <unicode/filteredbrk.h>
#include <unicode/locid.h>
#include <unicode/uchar.h>
#include <unicode/utext.h>

#include <map>
#include <memory>
#include <optional>

#include "absl/log/absl_check.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "base/language.h"
#include "base/unicode.h"

namespace tokendrop {
namespace {

using Parts = std::vector<std::string_view>;

struct Abbreviations {
  // The language in which no sentence ends after them, though a capital
  // follows. "" is every language. ICU has lists of its own as well.
  std::optional<std::string_view> language;

  // What they are in careless text, of any language and in any case.
  ShortForm form;

  std::string_view words;
};

constexpr Abbreviations kAbbreviations[] = {
    {"", ShortForm::kTitle, "Dr. Prof. Mr. Mrs. Ms. St. Jr. Sr. vs."},
    {"en", ShortForm::kTitle, "Gen. Gov. Sen. Rev. Sgt. Capt. Col. Lt. Mt."},
    {"en", ShortForm::kOther, "Fig."},
    {"en", ShortForm::kNone, "e.g. i.e. cf."},
    {"de", ShortForm::kOther, "Hr. Nr. bzw. ca. vgl. ggf. inkl. sog."},
    {"de", ShortForm::kNone, "Fr. z.B. u.a. d.h."},
    {"ro", ShortForm::kNone,
     "Dl. dl. Dna. dna. Dra. dr. prof. ing. Str. str. Bd. nr. Sf. jud."},
    {"nl", ShortForm::kNone, "dhr. Dhr. mevr. Mevr. dr. prof. drs. ir. bijv."},
    {"pl", ShortForm::kNone, "dr. prof. ul. np. tzw. im. św."},
    {std::nullopt, ShortForm::kOther,
     "approx. apr. apt. aug. ave. blvd. ch. co. corp. dec. dept. ed. eg. esp. "
     "est. etc. evtl. ext. feb. ft. hrs. ie. inc. incl. jan. jul. jun. lb. "
     "lbs. "
     "ltd. max. min. misc. mph. nos. nov. oct. oz. pp. ref. sec. sep. sept. "
     "sq. "
     "tel. usw. vol. yr. yrs."},
};

// English entries of ICU's list that are more often words ending a sentence.
constexpr std::string_view kNotAbbreviations =
    "All. Act. Adj. As. By. Card. Do. Go. Hat. Id. In. Is. Job. Joe. Link. "
    "Long. OK. Ok. On. Or. Pro. To. Up. Var. I.";

// Adds the stretches of `text` between the boundaries that `breaks` finds.
void AppendParts(icu::BreakIterator& breaks, std::string_view text,
                 Parts& parts, const std::function<bool()>& stop = {}) {
  UErrorCode error = U_ZERO_ERROR;
  const icu::LocalUTextPointer view(utext_openUTF8(
      nullptr, text.data(), static_cast<int64_t>(text.size()), &error));
  breaks.setText(view.getAlias(), error);
  ABSL_CHECK(U_SUCCESS(error)) << u_errorName(error);
  for (int32_t begin = breaks.first(), end = breaks.next();
       end != icu::BreakIterator::DONE; begin = end, end = breaks.next()) {
    if (stop && stop()) return;
    const std::string_view part = TrimBlank(text.substr(begin, end - begin));
    if (!part.empty()) parts.push_back(part);
  }
}

// Iterators are slow to make and hold state, so each thread keeps its own.
template <icu::BreakIterator* (*kCreate)(const icu::Locale&, UErrorCode&)>
icu::BreakIterator& RootBreaks() {
  UErrorCode error = U_ZERO_ERROR;
  thread_local const std::unique_ptr<icu::BreakIterator> kBreaks(
      kCreate(icu::Locale::getRoot(), error));
  ABSL_CHECK(U_SUCCESS(error)) << u_errorName(error);
  return *kBreaks;
}

std::unique_ptr<icu::BreakIterator> NewSentenceBreaks(
    const std::string& language) {
  const icu::Locale locale(language.c_str());
  UErrorCode error = U_ZERO_ERROR;
  std::unique_ptr<icu::FilteredBreakIteratorBuilder> filter(
      icu::FilteredBreakIteratorBuilder::createInstance(locale, error));
  if (U_FAILURE(error)) {  // ICU has no list for most languages.
    error = U_ZERO_ERROR;
    filter.reset(icu::FilteredBreakIteratorBuilder::createEmptyInstance(error));
  }
  for (const auto& [code, form, list] : kAbbreviations) {
    if (!code || (!code->empty() && *code != language)) continue;
    for (const std::string_view word : absl::StrSplit(list, ' ')) {
      filter->suppressBreakAfter(icu::UnicodeString::fromUTF8(word), error);
    }
  }
  if (language == "en") {
    for (const std::string_view word : absl::StrSplit(kNotAbbreviations, ' ')) {
      filter->unsuppressBreakAfter(icu::UnicodeString::fromUTF8(word), error);
    }
  }
  std::unique_ptr<icu::BreakIterator> breaks(filter->wrapIteratorWithFilter(
      icu::BreakIterator::createSentenceInstance(locale, error), error));
  ABSL_CHECK(U_SUCCESS(error)) << u_errorName(error);
  return breaks;
}

}  // namespace

size_t LanguageTagLength(std::string_view text) {
  if (!text.starts_with(">>")) return 0;
  size_t end = 2;
  while (end < text.size() &&
         (absl::ascii_isalpha(text[end]) || text[end] == '_')) {
    ++end;
  }
  return end > 2 && text.substr(end).starts_with("<<") ? end + 2 : 0;
}

Parts SplitWords(std::string_view text) {
  Parts words;
  text = TrimBlank(text);
  if (const size_t tag = LanguageTagLength(text); tag > 0) {
    words.push_back(text.substr(0, tag));
    text.remove_prefix(tag);
  }
  while (true) {
    const size_t unknown = text.find(kUnknownWord);
    AppendParts(RootBreaks<icu::BreakIterator::createWordInstance>(),
                text.substr(0, unknown), words);
    if (unknown == std::string_view::npos) return words;
    words.push_back(text.substr(unknown, kUnknownWord.size()));
    text.remove_prefix(unknown + kUnknownWord.size());
  }
}

Parts SplitCharacters(std::string_view text) {
  Parts characters;
  AppendParts(RootBreaks<icu::BreakIterator::createCharacterInstance>(), text,
              characters);
  return characters;
}

Parts SplitSentences(std::string_view text, const std::string& language,
                     const std::function<bool()>& stop) {
  thread_local std::map<std::string, std::unique_ptr<icu::BreakIterator>>
      breaks_by_language;
  std::unique_ptr<icu::BreakIterator>& breaks = breaks_by_language[language];
  if (!breaks) {
    const std::string code = PrimaryLanguage(language);
    breaks = NewSentenceBreaks(code.empty() ? "en" : code);
  }
  // ICU's filter would join two lines when the first ends in an abbreviation.
  Parts sentences;
  for (const std::string_view line : absl::StrSplit(text, '\n')) {
    if (stop && stop()) break;
    AppendParts(*breaks, line, sentences, stop);
  }
  return sentences;
}

ShortForm ShortFormOf(std::string_view word) {
  static const auto* const kForms = [] {
    auto* forms = new std::map<std::string, ShortForm, std::less<>>();
    for (const auto& [language, form, list] : kAbbreviations) {
      if (form == ShortForm::kNone) continue;
      for (const std::string_view one : absl::StrSplit(list, ' '))
        forms->emplace(absl::AsciiStrToLower(one.substr(0, one.size() - 1)),
                       form);
    }
    return forms;
  }();
  const auto found = kForms->find(word);
  return found != kForms->end() ? found->second : ShortForm::kNone;
}

size_t MostSentences(std::string_view text) {
  size_t count = 1;
  for (bool has_ended = false; !text.empty();) {
    const auto c = static_cast<UChar32>(TakeCharacter(text));
    const int kind = u_getIntPropertyValue(c, UCHAR_SENTENCE_BREAK);
    const bool is_stop = kind == U_SB_ATERM || kind == U_SB_STERM;
    const bool ends_line =
        kind == U_SB_SEP || kind == U_SB_LF || kind == U_SB_CR;
    if (is_stop || (ends_line && !has_ended)) ++count;
    has_ended = is_stop || ends_line;
  }
  return count;
}

TextUnits WordUnits(std::string_view text) {
  TextUnits result{.text = Compose(text), .whole_words = true};
  for (const std::string_view word : SplitWords(result.text)) {
    if (LanguageTagLength(word) == 0) result.Add(word);
  }
  return result;
}

}  // namespace tokendrop
