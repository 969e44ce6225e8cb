// What LibreTranslate's clients ask before they translate. As in
// LibreTranslate, none of it needs a key.

#include <map>
#include <set>
#include <string>

#include "absl/strings/str_split.h"
#include "base/json_fields.h"
#include "base/language.h"
#include "base/language_groups.h"
#include "formats/documents/formats.h"
#include "openapi_files.h"
#include "server/http/libre/protocol.h"
#include "server/http/openapi.h"
#include "server/http/routes.h"

namespace tokendrop::http {
namespace {

using Codes = std::set<std::string>;

// For each language, those that it can be translated into.
using TargetsBySource = std::map<std::string, Codes>;

// For a language, or for each member of a group.
void AddCodes(const std::string& name, Codes& codes) {
  std::vector<std::string> members = GroupMembers(name);
  if (members.empty()) members = {name};
  for (const std::string& member : members) {
    const std::string code = CommonCode(member);
    if (code.empty()) continue;
    codes.insert(LibreCode(code));
    // LibreTranslate has had both, and so clients look for either.
    if (code == "zh") codes.insert("zh-Hans");
  }
}

// For what is one language, though it may be a macrolanguage.
Codes CodesOfTarget(const std::string& name) {
  Codes codes;
  if (const std::string code = CommonCode(name); !code.empty())
    AddCodes(code, codes);
  return codes;
}

// Adds the pairs of `model`, in the codes that LibreTranslate's clients know:
// "de" for "deu_Latn". A model that is not told the source reads its targets.
void AddLanguagePairs(const ModelLanguages& model, TargetsBySource& pairs) {
  // NLLB lists its sources and targets apart. Under "" are those of any source.
  std::map<std::string, Codes> targets_by_name;
  Codes any_source;
  for (const auto& [source, target] :
       model.directions.empty() ? std::vector{model.usual} : model.directions) {
    if (target.empty()) {
      AddCodes(source, any_source);
    } else {
      targets_by_name[source].merge(CodesOfTarget(target));
    }
  }
  for (const auto& [name, targets] : targets_by_name) {
    Codes sources = any_source.empty() ? targets : any_source;
    if (!name.empty()) {
      sources.clear();
      AddCodes(name, sources);
    }
    for (const std::string& target : targets) pairs.try_emplace(target);
    for (const std::string& source : sources) {
      Codes& known = pairs[source];
      known.insert(targets.begin(), targets.end());
      known.erase(source);
    }
  }
}

TargetsBySource LanguagePairs(const Api& api) {
  TargetsBySource pairs;
  for (const ModelInfo& model : api.engine().Models())
    AddLanguagePairs(model.Languages(), pairs);
  return pairs;
}

Response Languages(const Api& api, Request& /*request*/) {
  Json languages = Json::array();
  for (const auto& [code, targets] : LanguagePairs(api))
    languages.push_back(
        {{"code", code}, {"name", EnglishName(code)}, {"targets", targets}});
  return {.body = DumpJson(languages) + "\n"};
}

// The one that a client offers first.
std::string FirstTarget(const Api& api) {
  const std::string usual =
      CommonCode(api.engine().Models()[0].target_language);
  if (!usual.empty()) return LibreCode(usual);
  Codes all;
  for (auto& [code, targets] : LanguagePairs(api)) all.merge(targets);
  return all.empty() || all.contains("en") ? "en" : *all.begin();
}

// Without Android's files, which are known by their whole names.
std::vector<std::string> FileExtensions() {
  std::vector<std::string> extensions;
  for (const DocumentFormat& format : kDocumentFormats) {
    for (const std::string_view one : absl::StrSplit(format.extensions, ' ')) {
      if (one.starts_with('.')) extensions.emplace_back(one);
    }
  }
  return extensions;
}

Response Settings(const Api& api, Request& /*request*/) {
  constexpr int kNoLimit = -1;  // Ours is on a request's bytes.
  constexpr int kMillisecondsAfterTyping = 500;
  const bool needs_key = !api.options().token.empty();
  const std::string target = FirstTarget(api);
  const Json language = {
      {"source", {{"code", kAutoLanguage}, {"name", "Auto Detect"}}},
      {"target", {{"code", target}, {"name", EnglishName(target)}}}};
  return {.body = DumpJson({{"apiKeys", needs_key},
                            {"charLimit", kNoLimit},
                            {"filesTranslation", true},
                            {"frontendTimeout", kMillisecondsAfterTyping},
                            {"keyRequired", needs_key},
                            {"language", language},
                            {"suggestions", false},
                            {"supportedFilesFormat", FileExtensions()}}) +
                  "\n"};
}

}  // namespace

std::vector<Route> LibreAboutRoutes(Api& api) {
  return {
      {"GET", "/languages", std::bind_front(Languages, std::cref(api))},
      {"GET", "/frontend/settings", std::bind_front(Settings, std::cref(api))},
      OpenApiRoute("/spec", Json::parse(kLibreSpec))};
}

}  // namespace tokendrop::http
