#include "server/http/language_pairs.h"

#include <vector>

#include "base/language.h"
#include "base/language_groups.h"

namespace tokendrop::http {
namespace {

using Codes = std::set<std::string>;

// For a language, or for each member of a group.
void AddCodes(const std::string& name, Codes& codes) {
  std::vector<std::string> members = GroupMembers(name);
  if (members.empty()) members = {name};
  for (const std::string& member : members) {
    const std::string code = CommonCode(member);
    if (code.empty()) continue;
    codes.insert(code == "fil" ? "tl" : code);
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

}  // namespace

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

}  // namespace tokendrop::http
