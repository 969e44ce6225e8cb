#include "client/http/http_translator.h"

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/time/clock.h"
#include "base/os/files.h"
#include "base/sha256.h"
#include "base/unicode.h"
#include "flags/console/progress.h"
#include "text/faults.h"

namespace tokendrop {
namespace {

constexpr int kTooManyRequests = 429;

bool IsWorthRetrying(const HttpReply& reply) {
  // OpenAI also answers 429 when the account's money is spent.
  if (reply.status == kTooManyRequests)
    return !absl::StrContains(reply.body, "insufficient_quota");
  return reply.status == 408 || reply.status == 409 ||
         (reply.status >= 500 && reply.status != 501);
}

// LibreTranslate answers 400 to more texts than its --batch-limit.
bool IsTooLarge(const HttpReply& reply) {
  return reply.status == 413 ||
         (reply.status == 400 && absl::StrContains(reply.body, "limit"));
}

std::string OnOneLine(std::string_view text) {
  std::vector<std::string_view> lines =
      absl::StrSplit(text, absl::ByAnyChar("\r\n"));
  for (std::string_view& line : lines) line = TrimBlank(line);
  std::erase(lines, "");
  return absl::StrJoin(lines, " ");
}

// The start of an engine's error. That may quote the key, a part of it, or the
// key with some characters escaped, so every long run of the key is hidden.
std::string Excerpt(std::string_view body, std::string_view key) {
  constexpr size_t kMostBytes = 300;
  const size_t least = std::min<size_t>(key.size(), 8);
  std::string excerpt;
  while (!body.empty() && excerpt.size() < kMostBytes) {
    size_t run = 0;
    while (run < body.size() && absl::StrContains(key, body.substr(0, run + 1)))
      ++run;
    const bool is_secret = run > 0 && run >= least;
    excerpt += is_secret ? "[the key]" : body.substr(0, 1);
    body.remove_prefix(is_secret ? run : 1);
  }
  return Printable(excerpt);
}

}  // namespace

absl::StatusOr<std::unique_ptr<HttpTranslator>> HttpTranslator::Create(
    const std::string& url, Protocol protocol, HttpOptions options) {
  std::unique_ptr<HttpTranslator> engine(new HttpTranslator);
  TD_ASSIGN_OR_RETURN(engine->endpoint_, Endpoint::Parse(url));
  if (!options.api_key_file.empty()) {
    if (!engine->endpoint_.is_private && !options.allow_plaintext) {
      return Invalid(
          "the key would go to ", engine->endpoint_.origin,
          " in the clear, as that is beyond loopback and has no TLS; "
          "use https://, or on a network that you trust "
          "--allow-plaintext");
    }
    TD_ASSIGN_OR_RETURN(engine->key_, ReadToken(options.api_key_file));
  }
  Sha256 hash;
  for (const std::string& field :
       {engine->endpoint_.origin, engine->endpoint_.path, protocol.identity,
        options.unknown_word})
    hash.AddField(field);
  engine->hash_ = hash.Finish();
  const std::string name = options.version.empty()
                               ? engine->hash_
                               : Sha256Of(engine->hash_ + options.version);
  TD_ASSIGN_OR_RETURN(
      engine->journal_,
      Journal::Open(
          options.state_folder.empty()
              ? ""
              : JoinPath(options.state_folder, name.substr(0, 32) + ".calls")));
  engine->texts_a_call_ = protocol.texts_a_call;
  engine->protocol_ = std::move(protocol);
  engine->options_ = std::move(options);
  return engine;
}

absl::Status HttpTranslator::WaitForTurn(absl::Duration pause,
                                         const CallContext& call) {
  const double rate = options_.requests_per_minute;
  for (;; pause = absl::ZeroDuration()) {
    TD_RETURN_IF_ERROR(call.Check());
    std::unique_lock lock(mutex_);
    const absl::Time now = absl::Now();
    next_turn_ = std::max(next_turn_, now + pause);
    if (next_turn_ <= now) {
      if (rate > 0) next_turn_ = now + absl::Minutes(1) / rate;
      return absl::OkStatus();
    }
    const absl::Duration left = next_turn_ - now;
    lock.unlock();
    absl::SleepFor(std::min(left, absl::Milliseconds(100)));
  }
}

absl::Status HttpTranslator::Failure(const absl::StatusOr<HttpReply>& reply,
                                     std::string_view why) const {
  if (!reply.ok())
    return absl::AbortedError(absl::StrCat("cannot reach ", endpoint_.origin,
                                           ": ", reply.status().message()));
  const bool is_about_key = reply->status == 401 || reply->status == 403;
  return absl::AbortedError(absl::StrCat(
      endpoint_.origin, " answered with HTTP ", reply->status,
      why.empty() ? "" : ", but ", why, ": ",
      is_about_key ? "check --api-key-file" : Excerpt(reply->body, key_)));
}

absl::StatusOr<std::vector<HttpAnswer>> HttpTranslator::Ask(
    absl::Span<const std::string> texts, const CallContext& call) {
  HttpRequest request = protocol_.ask(texts, key_);
  request.timeout = options_.timeout;
  request.tls_ca = options_.tls_ca;
  std::optional<absl::Time> first_failure;
  absl::Duration pause;
  for (absl::Duration backoff = absl::Milliseconds(250);;
       backoff = std::min(2 * backoff, absl::Seconds(30))) {
    TD_RETURN_IF_ERROR(WaitForTurn(pause, call));
    const absl::StatusOr<HttpReply> reply = Post(endpoint_, request);
    if (reply.ok() && reply->status == 200) {
      const absl::StatusOr<Json> json = ParseJson(reply->body);
      auto outputs =
          json.ok() ? protocol_.read(*json, texts) : Invalid("it is not JSON");
      if (outputs.ok() && outputs->size() == texts.size()) return outputs;
      return About(
          absl::StrCat("translating '", Printable(texts[0].substr(0, 60)), "'"),
          Failure(reply, outputs.ok()
                             ? "it has the wrong number of translations"
                             : outputs.status().message()));
    }
    if (reply.ok() && protocol_.gives_way &&
        protocol_.gives_way(request, *reply))
      return Ask(texts, call);
    if (reply.ok() && IsTooLarge(*reply) && texts.size() > 1)
      return absl::OutOfRangeError("too many texts");
    if (reply.ok() && !IsWorthRetrying(*reply)) return Failure(reply);
    pause = std::max(
        backoff, reply.ok() ? reply->retry_after.value_or(backoff) : backoff);
    if (!first_failure) first_failure = absl::Now();
    const bool is_throttled =
        reply.ok() && (reply->status == kTooManyRequests || reply->retry_after);
    if (absl::Now() + pause - *first_failure >
        (is_throttled ? absl::Hours(1) : options_.retry_for))
      return Failure(reply);
    if (pause >= absl::Seconds(10)) {
      Note(absl::StrCat(endpoint_.origin, " is not ready; trying again in ",
                        absl::ToInt64Seconds(pause), " s"));
    }
  }
}

absl::StatusOr<std::vector<Translation>> HttpTranslator::Translate(
    absl::Span<const std::string> sources, const TranslateOptions& options,
    const CallContext& call) {
  TD_RETURN_IF_ERROR(CheckCall(sources, options, call));
  TD_ASSIGN_OR_RETURN(auto translations,
                      TranslateWith(*journal_, sources, call));
  answers_cut_off_ += std::ranges::count(
      translations, FinishReason::kLengthLimit, &Translation::finish_reason);
  return translations;
}

std::optional<std::string> HttpTranslator::Recall(
    const std::string& source) const {
  const std::optional<HttpAnswer> known = journal_->FindEarlier(source);
  if (!known) return std::nullopt;
  return std::string(WithoutThoughts(known->text, source));
}

absl::StatusOr<std::vector<Translation>> HttpTranslator::AskAnew(
    absl::Span<const std::string> sources, const CallContext& call) {
  Journal none;
  return TranslateWith(none, sources, call);
}

absl::StatusOr<std::vector<Translation>> HttpTranslator::TranslateWith(
    Journal& journal, absl::Span<const std::string> sources,
    const CallContext& call) {
  std::vector<Translation> translations(
      sources.size(), {.finish_reason = FinishReason::kEmptySource});
  const auto set = [&](size_t i, const HttpAnswer& answer) {
    translations[i] = {.text = answer.text,
                       .finish_reason = answer.was_cut_off
                                            ? FinishReason::kLengthLimit
                                            : FinishReason::kEnd,
                       .warnings = FindFaults(sources[i], answer.text)};
  };
  std::vector<size_t> open;
  for (size_t i = 0; i < sources.size(); ++i) {
    if (IsBlank(sources[i])) continue;
    std::optional<HttpAnswer> known = journal.Find(sources[i]);
    if (!known) {
      open.push_back(i);
      continue;
    }
    // Journals of earlier releases may hold thoughts.
    known->text = std::string(WithoutThoughts(known->text, sources[i]));
    set(i, *known);
  }
  for (size_t first = 0; first < open.size();) {
    const auto places = absl::MakeConstSpan(open).subspan(first, texts_a_call_);
    std::vector<std::string> texts;
    for (const size_t i : places)
      texts.push_back(absl::StrReplaceAll(
          sources[i], {{kUnknownWord, options_.unknown_word}}));
    auto answer = Ask(texts, call);
    if (absl::IsOutOfRange(answer.status())) {
      texts_a_call_ = texts.size() / 2;
      continue;
    }
    TD_ASSIGN_OR_RETURN(std::vector<HttpAnswer> outputs, std::move(answer));
    first += texts.size();
    for (size_t t = 0; t < texts.size(); ++t) {
      if (!absl::StrContains(texts[t], '\n'))
        outputs[t].text = OnOneLine(outputs[t].text);
      set(places[t], outputs[t]);
      TD_RETURN_IF_ERROR(journal.Add(sources[places[t]], outputs[t]));
    }
  }
  return translations;
}

}  // namespace tokendrop
