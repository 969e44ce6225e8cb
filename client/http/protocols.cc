#include "client/http/protocols.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <memory>
#include <optional>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "base/language.h"
#include "base/unicode.h"
#include "flags/console/progress.h"

namespace tokendrop {
namespace {

using Texts = std::vector<std::string>;
using Answers = std::vector<HttpAnswer>;

// A chat template may write the opening tag itself, so an answer may lack it.
constexpr std::array<std::pair<std::string_view, std::string_view>, 3>
    kThoughtTags = {{{"<think>", "</think>"},
                     {"<thinking>", "</thinking>"},
                     {"[THINK]", "[/THINK]"}}};

std::vector<size_t> PlacesOf(std::string_view part, std::string_view text) {
  std::vector<size_t> places;
  for (size_t at = text.find(part); at != std::string_view::npos;
       at = text.find(part, at + 1)) {
    places.push_back(at);
  }
  return places;
}

bool IsStillThinking(std::string_view answer, std::string_view source) {
  return std::ranges::any_of(kThoughtTags, [&](const auto& tags) {
    return TrimBlank(answer).starts_with(tags.first) &&
           !TrimBlank(source).starts_with(tags.first);
  });
}

absl::StatusOr<Answers> ReadLibreTranslate(
    const Json& reply, absl::Span<const std::string> /*texts*/) {
  Texts texts;
  JsonFields fields(reply);
  fields.Read("translatedText", texts);
  TD_RETURN_IF_ERROR(fields.status());
  Answers answers;
  for (std::string& text : texts) answers.push_back({.text = std::move(text)});
  return answers;
}

// A message's content is a string, or a list of parts of which some are text.
std::optional<std::string> TextOf(const Json& content) {
  if (content.is_string()) return content.get<std::string>();
  if (!content.is_array()) return std::nullopt;
  std::optional<std::string> text;
  for (const Json& part : content) {
    JsonFields fields(part);
    if (fields.ReadOr<std::string>("type", "") == "text")
      text = text.value_or("") + fields.ReadOr<std::string>("text", "");
  }
  return text;
}

absl::StatusOr<Answers> ReadChat(const Json& reply,
                                 absl::Span<const std::string> texts) {
  const Json::json_pointer content("/choices/0/message/content");
  const Json::json_pointer reason("/choices/0/finish_reason");
  if (reply.contains(reason) && reply[reason] == "content_filter")
    return Invalid("its content filter withheld the answer");
  const bool was_cut_off = reply.contains(reason) && reply[reason] == "length";
  const std::optional<std::string> message =
      reply.contains(content) ? TextOf(reply[content]) : std::nullopt;
  if (!message && !was_cut_off)
    return Invalid("it has no message with content");
  const std::string text(WithoutThoughts(message.value_or(""), texts[0]));
  if (IsStillThinking(text, texts[0]) || (was_cut_off && IsBlank(text)))
    return Invalid("the model was cut off before it answered");
  return Answers{{.text = text, .was_cut_off = was_cut_off}};
}

// Reasoning models take no temperature but their own.
bool RefusesTemperature(const HttpRequest& request, const HttpReply& reply) {
  return (reply.status == 400 || reply.status == 422) &&
         absl::StrContainsIgnoreCase(reply.body, "temperature") &&
         ParseJson(request.json).value_or(Json()).contains("temperature");
}

}  // namespace

std::string_view WithoutThoughts(std::string_view answer,
                                 std::string_view source) {
  for (const auto& [open, close] : kThoughtTags) {
    const std::vector<size_t> ends = PlacesOf(close, answer);
    const size_t quoted = PlacesOf(close, source).size();
    if (ends.size() > quoted) {
      return TrimBlank(
          answer.substr(ends[ends.size() - quoted - 1] + close.size()));
    }
  }
  return answer;
}

absl::StatusOr<Protocol> LibreTranslateProtocol(const Direction& direction) {
  if (direction.target.empty())
    return Invalid("--libretranslate needs --target-lang");
  const std::string source =
      direction.source.empty() ? "auto" : direction.source;
  const auto ask = [source, target = direction.target](
                       absl::Span<const std::string> texts,
                       const std::string& key) {
    Json request = {{"q", Texts(texts.begin(), texts.end())},
                    {"source", source},
                    {"target", target},
                    {"format", "text"}};
    if (!key.empty()) request["api_key"] = key;
    return HttpRequest{.path = "/translate", .json = DumpJson(request)};
  };
  return Protocol{.texts_a_call = 16,
                  .identity = absl::StrCat("libretranslate ", source, " ",
                                           direction.target),
                  .ask = ask,
                  .read = ReadLibreTranslate};
}

absl::StatusOr<Protocol> ChatProtocol(const std::string& model,
                                      const std::string& prompt,
                                      const Direction& direction) {
  if (model.empty()) return Invalid("--openai needs a model, as in URL#MODEL");
  if (direction.target.empty() && absl::StrContains(prompt, "{target}"))
    return Invalid("--openai needs --target-lang");
  const std::string filled = absl::StrReplaceAll(
      prompt, {{"{source}",
                direction.source.empty() || direction.source == kAutoLanguage
                    ? "its language"
                    : EnglishName(direction.source)},
               {"{target}", EnglishName(direction.target)}});
  const auto takes_temperature = std::make_shared<std::atomic<bool>>(true);
  const auto ask = [model, filled, takes_temperature](
                       absl::Span<const std::string> texts,
                       const std::string& key) {
    Json messages = Json::array();
    const bool holds_text = absl::StrContains(filled, "{text}");
    if (!holds_text)
      messages.push_back({{"role", "system"}, {"content", filled}});
    messages.push_back(
        {{"role", "user"},
         {"content", holds_text
                         ? absl::StrReplaceAll(filled, {{"{text}", texts[0]}})
                         : texts[0]}});
    Json request = {{"model", model}, {"messages", messages}};
    if (*takes_temperature) request["temperature"] = 0;
    return HttpRequest{.path = "/chat/completions",
                       .json = DumpJson(request),
                       .bearer_token = key};
  };
  const auto gives_way = [model, takes_temperature](const HttpRequest& request,
                                                    const HttpReply& refusal) {
    if (!RefusesTemperature(request, refusal)) return false;
    if (takes_temperature->exchange(false)) {
      Note(absl::StrCat(Printable(model),
                        " refuses temperature 0 and runs at its own, so its "
                        "answers may differ from call to call"));
    }
    return true;
  };
  return Protocol{.identity = absl::StrCat("chat ", model, " ", filled),
                  .ask = ask,
                  .read = ReadChat,
                  .gives_way = gives_way};
}

}  // namespace tokendrop
