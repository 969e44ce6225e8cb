#include "client/engines/protocols.h"

#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "core/language.h"
#include "core/unicode.h"

namespace tokendrop {
namespace {

using Texts = std::vector<std::string>;

absl::StatusOr<Texts> ReadLibreTranslate(const Json& reply) {
  Texts texts;
  JsonFields fields(reply);
  fields.Read("translatedText", texts);
  TD_RETURN_IF_ERROR(fields.status());
  return texts;
}

absl::StatusOr<Texts> ReadChat(const Json& reply) {
  constexpr const char* kCutOff = "the model was cut off before it answered";
  const Json::json_pointer content("/choices/0/message/content");
  const Json::json_pointer reason("/choices/0/finish_reason");
  if (reply.contains(reason) && reply[reason] == "content_filter")
    return Invalid("its content filter withheld the answer");
  if (!reply.contains(content) || !reply[content].is_string())
    return Invalid("it has no message with content");
  std::string_view text = reply[content].get_ref<const std::string&>();
  // Some models think aloud before they answer.
  if (TrimBlank(text).starts_with("<think>")) {
    constexpr std::string_view kEnd = "</think>";
    const size_t end = text.find(kEnd);
    if (end == std::string_view::npos) return Invalid(kCutOff);
    text.remove_prefix(end + kEnd.size());
  }
  if (IsBlank(text) && reply.contains(reason) && reply[reason] == "length")
    return Invalid(kCutOff);
  return Texts{std::string(text)};
}

}  // namespace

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
      prompt,
      {{"{source}", direction.source.empty() ? "its language"
                                             : EnglishName(direction.source)},
       {"{target}", EnglishName(direction.target)}});
  const auto ask = [model, filled](absl::Span<const std::string> texts,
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
    return HttpRequest{
        .path = "/chat/completions",
        .json = DumpJson(
            {{"model", model}, {"messages", messages}, {"temperature", 0}}),
        .bearer_token = key};
  };
  return Protocol{.identity = absl::StrCat("chat ", model, " ", filled),
                  .ask = ask,
                  .read = ReadChat};
}

}  // namespace tokendrop
