#include "base/language.h"

#include <unicode/locdspnm.h>
#include <unicode/locid.h>
#include <unicode/unistr.h>

#include <algorithm>
#include <map>
#include <memory>
#include <mutex>
#include <shared_mutex>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "base/language_groups.h"
#include "base/unicode.h"

namespace tokendrop {
namespace {

using CodesByName = std::map<std::string, std::string>;

const CodesByName* ListLanguages() {
  auto* codes = new CodesByName{{"cmn", "zh"}};  // Tatoeba's name for Chinese.
  for (const char* const* code = icu::Locale::getISOLanguages();
       *code != nullptr; ++code) {
    const icu::Locale locale(*code);
    (*codes)[*code] = *code;
    codes->try_emplace(locale.getISO3Language(), *code);
    // Names of rare languages would be mistaken for ordinary words.
    if (std::string_view(*code).size() != 2) continue;
    for (const icu::Locale& reader : {icu::Locale::getEnglish(), locale}) {
      icu::UnicodeString name;
      std::string text;
      locale.getDisplayLanguage(reader, name).toUTF8String(text);
      codes->try_emplace(Lowercase(text), *code);
    }
  }
  codes->erase("");
  return codes;
}

// Such as "Cantonese", "Brazilian Portuguese" and "Chinese (Traditional)".
const CodesByName* ListEnglishNames() {
  auto* codes = new CodesByName;
  const std::unique_ptr<icu::LocaleDisplayNames> dialects(
      icu::LocaleDisplayNames::createInstance(icu::Locale::getEnglish(),
                                              ULDN_DIALECT_NAMES));
  const auto add = [&](const char* code) {
    icu::UnicodeString name;
    std::string text;
    dialects->localeDisplayName(code, name).toUTF8String(text);
    codes->try_emplace(Lowercase(text), code);
    codes->try_emplace(Lowercase(EnglishName(code)), code);
  };
  for (const char* const* code = icu::Locale::getISOLanguages();
       *code != nullptr; ++code)
    add(*code);
  int count = 0;
  const icu::Locale* locales = icu::Locale::getAvailableLocales(count);
  for (const icu::Locale& locale : absl::MakeSpan(locales, count))
    add(locale.getName());
  return codes;
}

// Codes of published models and of LibreTranslate that ICU lacks, or keeps
// apart from the language that they are asked for by.
constexpr std::pair<std::string_view, std::string_view> kAliases[] = {
    {"fuv", "ff"}, {"jap", "ja"},      {"no", "nb"},       {"nor", "nb"},
    {"ns", "nso"}, {"pb", "pt_BR"},    {"pbt", "ps"},      {"pob", "pt_BR"},
    {"quy", "qu"}, {"zhs", "zh_Hans"}, {"zht", "zh_Hant"}, {"zt", "zh_Hant"}};

// No code or name of a language is longer.
constexpr size_t kMostNameBytes = 64;

// What a code or a name stands for.
struct Tag {
  std::string spelling;   // With underscores for hyphens.
  std::string language;   // Canonical. Empty if it is none.
  std::string long_code;  // Of the language as it was spelled: "twi" for "tw".
  std::string script;     // As named, or else the likely one.
  std::string region;     // Only as named.
  std::string usual_script;
  std::string usual_region;
  bool names_script = false;
  bool has_variant = false;
};

std::string_view FirstSubtag(std::string_view code) {
  return code.substr(0, code.find('_'));
}

bool HasFormOfCode(std::string_view spelling) {
  const std::string_view first = FirstSubtag(spelling);
  return (first.size() == 2 || first.size() == 3) &&
         std::ranges::all_of(first, absl::ascii_isalpha) &&
         std::ranges::all_of(spelling, [](char c) {
           return absl::ascii_isalnum(c) || c == '_';
         });
}

// The code in `name`, with underscores, or empty.
std::string CodeIn(std::string_view name) {
  const std::vector<std::string> members = GroupMembers(name);
  if (members.size() == 1) return members[0];
  // A macrolanguage is a language too.
  if (!members.empty()) return members[0] == name ? members[0] : "";
  // POSIX writes "sr_RS.UTF-8@latin".
  std::string code = absl::StrReplaceAll(
      name.substr(0, name.find_first_of(".@")), {{"-", "_"}});
  if (HasFormOfCode(code)) {
    const size_t end = FirstSubtag(code).size();
    if (name.ends_with("@latin")) code.insert(end, "_Latn");
    if (name.ends_with("@cyrillic")) code.insert(end, "_Cyrl");
    return code;
  }
  static const CodesByName* const kCodes = ListEnglishNames();
  const auto found = kCodes->find(Lowercase(name));
  if (found != kCodes->end()) return found->second;
  return name.find_first_of("-_") == std::string_view::npos
             ? PrimaryLanguage(name)
             : "";
}

icu::Locale WithLikelySubtags(icu::Locale locale) {
  UErrorCode error = U_ZERO_ERROR;
  locale.addLikelySubtags(error);
  return locale;
}

Tag Parse(std::string_view name) {
  Tag tag{.spelling = absl::StrReplaceAll(name, {{"-", "_"}})};
  std::string code = CodeIn(name);
  if (code.empty()) return tag;
  const std::string first = absl::AsciiStrToLower(FirstSubtag(code));
  tag.long_code =
      first.size() == 3 ? first : icu::Locale(first.c_str()).getISO3Language();
  if (tag.long_code == "cmn") tag.long_code = "zho";
  for (const auto& [alias, meant] : kAliases) {
    if (first == alias) code.replace(0, first.size(), meant);
  }
  const icu::Locale named = icu::Locale::createCanonical(code.c_str());
  const icu::Locale usual = WithLikelySubtags(named.getLanguage());
  tag.language = named.getLanguage();
  tag.script = WithLikelySubtags(named).getScript();
  if (tag.script == "Hang" && tag.language == "ko") tag.script = "Kore";
  tag.region = named.getCountry();
  tag.usual_script = usual.getScript();
  tag.usual_region = usual.getCountry();
  tag.names_script = *named.getScript() != '\0';
  tag.has_variant = *named.getVariant() != '\0';
  return tag;
}

// Each request is matched with hundreds of codes, and ICU is slow at that.
std::shared_ptr<const Tag> TagOf(std::string_view name) {
  struct Memory {
    std::shared_mutex mutex;
    absl::flat_hash_map<std::string, std::shared_ptr<const Tag>> tags;
  };
  constexpr size_t kMostRemembered = 8192;
  static auto* const memory = new Memory;
  if (name.size() > kMostNameBytes)
    return std::make_shared<const Tag>(Tag{.spelling = std::string(name)});
  {
    const std::shared_lock lock(memory->mutex);
    const auto found = memory->tags.find(name);
    if (found != memory->tags.end()) return found->second;
  }
  auto tag = std::make_shared<const Tag>(Parse(name));
  const std::scoped_lock lock(memory->mutex);
  if (memory->tags.size() == kMostRemembered) memory->tags.clear();
  memory->tags.try_emplace(name, tag);
  return tag;
}

// ICU's LocaleMatcher would also give a neighbour, as German for Swiss German.
bool CanStandFor(const Tag& offer, const Tag& wish) {
  if (offer.spelling == wish.spelling) return true;
  if (wish.language.empty() || offer.language.empty())
    return absl::EqualsIgnoreCase(offer.spelling, wish.spelling);
  if (offer.language != wish.language || offer.has_variant) return false;
  // A language with no code of two letters seldom has a settled script.
  const bool takes_any_script =
      !wish.names_script && wish.region.empty() && wish.language.size() > 2;
  return offer.script == wish.script || takes_any_script;
}

// Greater is closer.
auto Closeness(const Tag& offer, const Tag& wish) {
  return std::tuple(offer.spelling == wish.spelling,
                    offer.script == wish.script, offer.region == wish.region,
                    offer.region.empty(), offer.region == wish.usual_region,
                    offer.long_code == wish.long_code,
                    offer.language == "zh" && offer.names_script);
}

}  // namespace

std::string PrimaryLanguage(std::string_view name) {
  static const CodesByName* const kCodes = ListLanguages();
  const auto found =
      kCodes->find(Lowercase(name.substr(0, name.find_first_of("-_"))));
  return found == kCodes->end() ? "" : found->second;
}

std::string EnglishName(const std::string& code) {
  icu::UnicodeString name;
  std::string text;
  return icu::Locale(code.c_str())
      .getDisplayName(icu::Locale::getEnglish(), name)
      .toUTF8String(text);
}

std::string CommonCode(std::string_view name) {
  const std::shared_ptr<const Tag> tag = TagOf(name);
  if (tag->language.empty()) return "";
  const bool shows_script =
      tag->names_script &&
      (tag->script != tag->usual_script || !tag->region.empty());
  return absl::StrCat(tag->language, shows_script ? "-" + tag->script : "",
                      tag->region.empty() ? "" : "-" + tag->region);
}

std::optional<LanguageMatch> MatchLanguage(
    std::string_view wanted, absl::Span<const std::string> offered) {
  const std::shared_ptr<const Tag> wish = TagOf(wanted);
  std::shared_ptr<const Tag> best;
  size_t index = 0;
  for (size_t i = 0; i < offered.size(); ++i) {
    std::shared_ptr<const Tag> offer = TagOf(offered[i]);
    if (!CanStandFor(*offer, *wish) ||
        (best && Closeness(*offer, *wish) <= Closeness(*best, *wish)))
      continue;
    best = std::move(offer);
    index = i;
  }
  if (!best) return std::nullopt;
  return LanguageMatch{.index = index,
                       .other_region = !best->region.empty() &&
                                       !wish->region.empty() &&
                                       best->region != wish->region};
}

}  // namespace tokendrop
