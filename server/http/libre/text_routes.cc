// LibreTranslate's protocol for texts.

#include <algorithm>
#include <string>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "base/detect_language.h"
#include "base/json_fields.h"
#include "base/language.h"
#include "base/unicode.h"
#include "server/http/api_call.h"
#include "server/http/libre/protocol.h"
#include "server/http/routes.h"
#include "text/handling/prose.h"

namespace tokendrop::http {
namespace {

struct Query {
  std::vector<std::string> texts;
  bool is_list = false;
  Direction direction;
  bool is_html = false;
  int alternatives = 0;
};

absl::StatusOr<Json> FieldsOf(const Body& body) {
  if (!body.bytes.empty()) return ParseJson(body.bytes);
  Json fields = Json::object();
  for (const char* name : {"q", "source", "target", "format", "alternatives"}) {
    if (const auto found = body.fields.find(name); found != body.fields.end())
      fields[name] = found->second;
  }
  return fields;
}

// A form has only strings, and some clients send one in JSON too.
absl::StatusOr<int> AlternativesIn(const Json& json) {
  constexpr const char* kName = "alternatives";
  int count = 0;
  if (json.contains(kName) && json[kName].is_string()) {
    if (!absl::SimpleAtoi(json[kName].get_ref<const std::string&>(), &count))
      return Invalid("'alternatives' must be a whole number");
  } else {
    JsonFields fields(json);
    count = fields.ReadOr(kName, 0);
    TD_RETURN_IF_ERROR(fields.status());
  }
  TD_RETURN_IF_ERROR(CheckRange("'alternatives'", count, 0, kMaxBeam - 1));
  return count;
}

// What /translate and /detect share.
Query ReadTexts(JsonFields& fields) {
  Query query{.is_list = fields.Get("q").is_array()};
  if (query.is_list) {
    fields.Read("q", query.texts);
  } else {
    fields.Read("q", query.texts.emplace_back());
  }
  return query;
}

absl::StatusOr<Query> Parse(const Json& json) {
  JsonFields fields(json);
  Query query = ReadTexts(fields);
  fields.Read("source", query.direction.source);
  fields.Read("target", query.direction.target);
  const auto format = fields.ReadOr<std::string>("format", "text");
  TD_RETURN_IF_ERROR(fields.status());
  TD_ASSIGN_OR_RETURN(query.alternatives, AlternativesIn(json));
  query.is_html = format == "html";
  if (!query.is_html && format != "text" && !format.empty())
    return Invalid("'format' must be text or html");
  if (query.direction.source.empty()) query.direction.source = kAutoLanguage;
  return query;
}

v1::TranslateRequest ToRequest(const Query& query) {
  v1::TranslateRequest request;
  request.mutable_texts()->Assign(query.texts.begin(), query.texts.end());
  v1::TranslateOptions& options = *request.mutable_options();
  options.set_source_language(query.direction.source);
  options.set_target_language(query.direction.target);
  if (query.is_html) options.set_markup("html");
  options.set_n_best(query.alternatives + 1);
  options.set_beam(std::max(SearchOptions().beam, query.alternatives + 1));
  return request;
}

// As in LibreTranslate, a text that gives no sign counts as English.
Json DetectionToJson(const std::string& code, int confidence) {
  return {{"confidence", confidence},
          {"language", code.empty() ? "en" : LibreCode(code)}};
}

Json ToJson(const Query& query, const v1::TranslateResponse& response) {
  Json texts = Json::array();
  Json others = Json::array();
  Json languages = Json::array();
  Json warnings = Json::array();
  for (const v1::Translation& translation : response.translations()) {
    texts.push_back(translation.text());
    Json& own = others.emplace_back(Json::array());
    for (const v1::Alternative& other : translation.alternatives())
      own.push_back(other.text());
    languages.push_back(DetectionToJson(translation.detected_language(),
                                        translation.language_confidence()));
    Json& signs = warnings.emplace_back(Json::array());
    for (const v1::Warning& warning : translation.warnings())
      signs.push_back({{"kind", warning.kind()}, {"text", warning.text()}});
  }
  Json answer = {{"translatedText", query.is_list ? texts : texts[0]}};
  if (query.alternatives > 0)
    answer["alternatives"] = query.is_list ? others : others[0];
  if (query.direction.source == kAutoLanguage)
    answer["detectedLanguage"] = query.is_list ? languages : languages[0];
  if (!std::ranges::all_of(warnings, &Json::empty))
    answer["warnings"] = query.is_list ? warnings : warnings[0];
  return answer;
}

// Answers a request whose key may be among its fields.
Response AnswerWithKey(
    const char* rpc, Api& api, Request& request,
    absl::FunctionRef<absl::StatusOr<Json>(ApiCall&, const Json&)> answer) {
  ApiCall call(rpc, api, request);
  const absl::StatusOr<Body> body = call.ReadWithKey(request);
  std::string json;
  const auto work = [&] {
    TD_ASSIGN_OR_RETURN(const Json fields, FieldsOf(*body));
    TD_ASSIGN_OR_RETURN(const Json result, answer(call, fields));
    json = DumpJson(result);
    return absl::OkStatus();
  };
  const absl::Status status = body.ok() ? call.Run(*body, work) : body.status();
  return ConcludeWithKey(call, status, std::move(json));
}

Response LibreTranslate(Api& api, Request& request) {
  const auto answer = [&](ApiCall& call,
                          const Json& json) -> absl::StatusOr<Json> {
    TD_ASSIGN_OR_RETURN(const Query query, Parse(json));
    TD_ASSIGN_OR_RETURN(const v1::TranslateResponse response,
                        call.Translate(ToRequest(query)));
    return ToJson(query, response);
  };
  return AnswerWithKey("Translate", api, request, answer);
}

// A list of texts is taken as one.
Response LibreDetect(Api& api, Request& request) {
  const auto answer = [&](ApiCall& call,
                          const Json& json) -> absl::StatusOr<Json> {
    JsonFields fields(json);
    const Query query = ReadTexts(fields);
    TD_RETURN_IF_ERROR(fields.status());
    call.record().items = std::ssize(query.texts);
    const std::string text = absl::StrJoin(query.texts, "\n");
    if (!IsUtf8(text)) return Invalid("'q' is not valid UTF-8");
    const std::string usual =
        CommonCode(api.engine().Models()[0].source_language);
    const DetectedLanguage found =
        DetectLanguage(ProseOf(text, Markup::kNone, call.context()),
                       usual.empty() ? "en" : usual);
    return Json::array({DetectionToJson(found.code, found.confidence)});
  };
  return AnswerWithKey("Detect", api, request, answer);
}

}  // namespace

std::vector<Route> LibreTextRoutes(Api& api) {
  return {
      {"POST", "/translate", std::bind_front(LibreTranslate, std::ref(api))},
      {"POST", "/detect", std::bind_front(LibreDetect, std::ref(api))}};
}

}  // namespace tokendrop::http
