#ifndef TOKENDROP_CLIENT_HTTP_HTTP_TRANSLATOR_H_
#define TOKENDROP_CLIENT_HTTP_HTTP_TRANSLATOR_H_

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "api/translator.h"
#include "client/http/journal.h"
#include "client/http/protocols.h"
#include "eval/run/system.h"

namespace tokendrop {

struct HttpOptions {
  std::string api_key_file;
  std::string prompt = kDefaultPrompt;
  std::string unknown_word = std::string(kUnknownWord);
  double requests_per_minute = 0;  // 0 is as fast as it answers.
  absl::Duration timeout = absl::Minutes(2);

  // How long to go on when calls fail. One that is only throttled has an hour.
  absl::Duration retry_for = absl::Seconds(30);

  std::string tls_ca;
  std::string state_folder;  // For a Journal; may be empty.
  std::string version;       // Of the engine. Each has a journal of its own.

  // Lets the key go beyond loopback with no TLS. Otherwise Create refuses.
  bool allow_plaintext = false;
};

// An engine behind HTTP. It never sees a blank text, and takes no
// TranslateOptions. A reply of several lines to a text of one is joined with
// spaces.
class HttpTranslator final : public Translator, public KeptAnswers {
 public:
  static absl::StatusOr<std::unique_ptr<HttpTranslator>> Create(
      const std::string& url, Protocol protocol, HttpOptions options);

  // An engine that refuses, or goes on failing, gives Aborted. No message holds
  // the key.
  absl::StatusOr<std::vector<Translation>> Translate(
      absl::Span<const std::string> sources, const TranslateOptions& options,
      const CallContext& call) override;

  std::optional<std::string> Recall(const std::string& source) const override;
  absl::StatusOr<std::vector<Translation>> AskAnew(
      absl::Span<const std::string> sources, const CallContext& call) override;
  absl::Status Forget(bool for_good) override {
    return journal_->Clear(for_good);
  }

  // Of the translations so far, those with FinishReason::kLengthLimit.
  int64_t answers_cut_off() const { return answers_cut_off_; }

  // Identifies the URL and what is asked there.
  const std::string& hash() const { return hash_; }

 private:
  HttpTranslator() = default;

  // Asks for what `journal` lacks, and adds it there.
  absl::StatusOr<std::vector<Translation>> TranslateWith(
      Journal& journal, absl::Span<const std::string> sources,
      const CallContext& call);

  // OutOfRange if the engine wants fewer texts at once.
  absl::StatusOr<std::vector<HttpAnswer>> Ask(
      absl::Span<const std::string> texts, const CallContext& call);

  // Waits for this call's turn, and at least `pause`, which holds for all
  // calls.
  absl::Status WaitForTurn(absl::Duration pause, const CallContext& call);

  absl::Status Failure(const absl::StatusOr<HttpReply>& reply,
                       std::string_view why = "") const;

  Endpoint endpoint_;
  Protocol protocol_;
  HttpOptions options_;
  std::string key_;
  std::string hash_;
  std::unique_ptr<Journal> journal_;
  std::atomic<size_t> texts_a_call_ = 1;
  std::atomic<int64_t> answers_cut_off_ = 0;
  std::mutex mutex_;
  absl::Time next_turn_ = absl::InfinitePast();
};

}  // namespace tokendrop

#endif  // TOKENDROP_CLIENT_HTTP_HTTP_TRANSLATOR_H_
