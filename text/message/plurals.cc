#include "text/message/plurals.h"

#include <unicode/locid.h>
#include <unicode/plurrule.h>

#include <algorithm>
#include <map>
#include <memory>
#include <mutex>
#include <utility>

#include "absl/base/no_destructor.h"
#include "base/language.h"

namespace tokendrop {
namespace {

std::vector<PluralForm> ReadPluralForms(const std::string& code,
                                        bool of_ordinals) {
  UErrorCode error = U_ZERO_ERROR;
  const std::unique_ptr<icu::PluralRules> rules(icu::PluralRules::forLocale(
      icu::Locale::forLanguageTag(code, error),
      of_ordinals ? UPLURAL_TYPE_ORDINAL : UPLURAL_TYPE_CARDINAL, error));
  std::vector<PluralForm> forms;
  for (const std::string category :
       {"zero", "one", "two", "few", "many", "other"}) {
    std::optional<PluralForm> form = FormThat([&](int n) {
      return U_SUCCESS(error) &&
             rules->select(n) == icu::UnicodeString::fromUTF8(category);
    });
    // In Russian and Polish it serves only fractions.
    if (!form && category == "other")
      form = FormThat([](int n) { return n > 1; });
    if (!form) continue;
    form->category = category;
    forms.push_back(*std::move(form));
  }
  return forms;
}

}  // namespace

std::optional<PluralForm> FormThat(const std::function<bool(int)>& serves) {
  // A model writes small and round numbers out, and copies these.
  std::vector<int> candidates = {23, 47, 68, 35, 52, 14, 17, 21};
  for (int n = 2; n < 1000; ++n) candidates.push_back(n);
  candidates.push_back(0);
  PluralForm form{.example = 1};
  if (const auto found = std::ranges::find_if(candidates, std::cref(serves));
      found != candidates.end())
    form.other_example = *found;
  if (serves(1)) return form;
  if (!form.other_example) return std::nullopt;
  form.example = *form.other_example;
  return form;
}

std::vector<PluralForm> PluralFormsOf(const std::string& language,
                                      bool of_ordinals) {
  static std::mutex mutex;
  static absl::NoDestructor<
      std::map<std::pair<std::string, bool>, std::vector<PluralForm>>>
      known;
  // Of all regions, only Portugal's has rules of its own.
  const std::string code = CommonCode(language) == "pt-PT"
                               ? "pt-PT"
                               : PrimaryLanguage(CommonCode(language));
  const std::scoped_lock lock(mutex);
  std::vector<PluralForm>& forms = (*known)[{code, of_ordinals}];
  if (forms.empty()) forms = ReadPluralForms(code, of_ordinals);
  return forms;
}

}  // namespace tokendrop
