// LibreTranslate's protocol, so that its clients work unchanged.

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <utility>

#include "absl/strings/numbers.h"
#include "base/json_fields.h"
#include "base/language.h"
#include "base/language_groups.h"
#include "server/http/api_call.h"
#include "server/http/routes.h"

namespace tokendrop::http {
namespace {

struct Query {
  std::vector<std::string> texts;
  bool is_list = false;
  Direction direction;  // Its source is empty for "auto".
  bool is_html = false;
  int alternatives = 0;
  std::string key;
};

absl::StatusOr<Json> FieldsOf(const Body& body) {
  if (!body.bytes.empty()) return ParseJson(body.bytes);
  Json fields = Json::object();
  for (const char* name :
       {"q", "source", "target", "format", "alternatives", "api_key"}) {
    if (const auto found = body.fields.find(name); found != body.fields.end())
      fields[name] = found->second;
  }
  if (int count = 0; absl::SimpleAtoi(fields.value("alternatives", ""), &count))
    fields["alternatives"] = count;
  return fields;
}

absl::StatusOr<Query> Parse(const Body& body) {
  TD_ASSIGN_OR_RETURN(const Json json, FieldsOf(body));
  JsonFields fields(json);
  Query query{.is_list = fields.Get("q").is_array()};
  if (query.is_list) {
    fields.Read("q", query.texts);
  } else {
    fields.Read("q", query.texts.emplace_back());
  }
  fields.Read("source", query.direction.source);
  fields.Read("target", query.direction.target);
  const auto format = fields.ReadOr<std::string>("format", "text");
  query.alternatives = fields.ReadOr("alternatives", 0);
  query.key = fields.ReadOr<std::string>("api_key", "");
  TD_RETURN_IF_ERROR(fields.status());
  TD_RETURN_IF_ERROR(
      CheckRange("'alternatives'", query.alternatives, 0, kMaxBeam - 1));
  query.is_html = format == "html";
  if (!query.is_html && format != "text" && !format.empty())
    return Invalid("'format' must be text or html");
  if (query.direction.source == "auto") query.direction.source.clear();
  return query;
}

v1::TranslateRequest ToRequest(const Query& query, const std::string& model) {
  v1::TranslateRequest request;
  request.set_model(model);
  request.mutable_texts()->Assign(query.texts.begin(), query.texts.end());
  v1::TranslateOptions& options = *request.mutable_options();
  options.set_source_language(query.direction.source);
  options.set_target_language(query.direction.target);
  if (query.is_html) options.set_markup("html");
  options.set_n_best(query.alternatives + 1);
  options.set_beam(std::max(SearchOptions().beam, query.alternatives + 1));
  return request;
}

// Nothing is detected: `source` is the model's, and its confidence is 0.
Json ToJson(const Query& query, const v1::TranslateResponse& response,
            const std::string& source) {
  Json texts = Json::array();
  Json others = Json::array();
  Json languages = Json::array();
  for (const v1::Translation& translation : response.translations()) {
    texts.push_back(translation.text());
    Json& own = others.emplace_back(Json::array());
    for (const v1::Alternative& other : translation.alternatives())
      own.push_back(other.text());
    languages.push_back({{"confidence", 0}, {"language", source}});
  }
  Json answer = {{"translatedText", query.is_list ? texts : texts[0]}};
  if (query.alternatives > 0)
    answer["alternatives"] = query.is_list ? others : others[0];
  if (query.direction.source.empty())
    answer["detectedLanguage"] = query.is_list ? languages : languages[0];
  return answer;
}

Response LibreTranslate(Api& api, Request& request) {
  ApiCall call("Translate", api, request);
  BodyRules rules{.forms = true};
  if (!CheckHeaderOrKey(api, request, "").ok())
    rules.most_bytes = kMostBytesBeforeTheKey;
  std::string json;
  const auto answer = [&](const Body& body) {
    TD_ASSIGN_OR_RETURN(const Query query, Parse(body));
    TD_RETURN_IF_ERROR(CheckHeaderOrKey(api, request, query.key));
    // These clients cannot name a model.
    TD_ASSIGN_OR_RETURN(const ModelHandle model,
                        api.engine().Find("", query.direction));
    TD_ASSIGN_OR_RETURN(const Direction chosen,
                        model.languages().Choose(query.direction));
    TD_ASSIGN_OR_RETURN(const v1::TranslateResponse response,
                        call.Translate(ToRequest(query, model.name())));
    json = DumpJson(ToJson(query, response, CommonCode(chosen.source)));
    return absl::OkStatus();
  };
  const absl::StatusOr<Body> body = call.Read(request, rules);
  const absl::Status status =
      body.ok() ? call.Run(*body, [&] { return answer(*body); })
                : body.status();
  Response response = call.Conclude(status, std::move(json));
  if (absl::IsUnauthenticated(status)) response.status = 403;
  return response;
}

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

// As in LibreTranslate, it needs no key.
Response Languages(const Api& api, Request& /*request*/) {
  Json languages = Json::array();
  TargetsBySource pairs;
  for (const ModelInfo& model : api.engine().Models())
    AddLanguagePairs(model.Languages(), pairs);
  for (const auto& [code, targets] : pairs)
    languages.push_back(
        {{"code", code}, {"name", EnglishName(code)}, {"targets", targets}});
  return {.body = DumpJson(languages) + "\n"};
}

}  // namespace

std::vector<Route> LibreTranslateRoutes(Api& api) {
  return {
      {"POST", "/translate", std::bind_front(LibreTranslate, std::ref(api))},
      {"GET", "/languages", std::bind_front(Languages, std::cref(api))}};
}

}  // namespace tokendrop::http
