#include "client/connection.h"

#include <grpcpp/channel.h>

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/time/clock.h"
#include "api/model_names.h"
#include "client/channel.h"
#include "eval/counts_codec.h"
#include "proto/convert.h"
#include "tokendrop/v1/translation.grpc.pb.h"

namespace tokendrop {
namespace {

// How many of `items` fit a request: at least one, so that a text too large for
// any request gets the server's own refusal.
template <typename Item, typename Size>
size_t CountThatFit(absl::Span<const Item> items, int64_t most_items,
                    int64_t most_bytes, Size size) {
  constexpr int64_t kFraming = 32;  // For each item, generously.
  int64_t room = most_bytes - 4096;
  size_t count = 0;
  while (count < items.size() && std::cmp_less(count, most_items) &&
         (room -= size(items[count]) + kFraming) >= 0) {
    ++count;
  }
  return std::max<size_t>(count, 1);
}

int64_t SizeOf(const Example& example) {
  int64_t size = std::ssize(example.source) +
                 std::ssize(example.noisy_source.value_or(""));
  for (const std::string& text : example.references)
    size += std::ssize(text) + 8;
  return size;
}

// Calls `send` with one part of `items` after another, and how many came before
// it. `fit` says how many the server's stated limits allow. What memory they
// take is known only to the server, so a part that needs too much is halved.
template <typename Item, typename Fit, typename Send>
absl::Status SendInParts(absl::Span<const Item> items, Fit fit, Send send) {
  size_t most = items.size();
  for (size_t sent = 0; sent < items.size();) {
    const size_t count = fit(items.subspan(sent, most));
    absl::Status status = send(items.subspan(sent, count), sent);
    if (status.ok()) {
      sent += count;
    } else if (count > 1 && IsTooMuchAtOnce(status)) {
      most = (count + 1) / 2;
    } else {
      return status;
    }
  }
  return absl::OkStatus();
}

void WriteSpellings(
    const WordList& list,
    google::protobuf::RepeatedPtrField<v1::Spelling>& messages) {
  for (const Spelling& spelling : list.spellings()) {
    v1::Spelling& entry = *messages.Add();
    entry.set_wrong(spelling.wrong);
    entry.set_right(spelling.right);
  }
}

v1::Example MessageOf(const Example& example) {
  v1::Example message;
  message.set_index(example.index);
  message.set_source(example.source);
  if (example.noisy_source) message.set_noisy_source(*example.noisy_source);
  message.mutable_references()->Assign(example.references.begin(),
                                       example.references.end());
  return message;
}

// server/eval_messages.h has the other end.
v1::NoisyEvalOptions MessageOf(const EvalOptions& options) {
  v1::NoisyEvalOptions message;
  for (const NoiseKind kind : options.noises) {
    message.add_noise(kind.name);
  }
  message.mutable_rates()->Assign(options.rates.begin(), options.rates.end());
  message.set_variants(options.variants);
  message.set_seed(options.seed);
  message.set_unit(kNoiseUnitNames.Name(options.unit));
  message.set_tokenize(kMetricTokenizerNames.Name(options.bleu.tokenizer));
  message.set_lowercase(options.bleu.lowercase);
  message.set_multi_bleu(options.bleu.multi_bleu);
  message.set_fragile_sentences(options.fragile_sentences);
  WriteTranslateOptions(options.translate, message);
  if (options.lists != nullptr) {
    WriteSpellings(options.lists->misspellings,
                   *message.mutable_misspellings());
    WriteSpellings(options.lists->informal, *message.mutable_informal());
  }
  return message;
}

absl::Status ModelChanged() {
  return absl::AbortedError(
      "the model changed during the run, or the replicas differ, so the "
      "translations would be mixed");
}

class GrpcConnection final : public Connection {
 public:
  explicit GrpcConnection(std::unique_ptr<Channel> channel)
      : channel_(std::move(channel)), stub_(channel_->get()) {}

  absl::Status Greet() {
    v1::ListModelsResponse response;
    TD_RETURN_IF_ERROR(channel_->Call(
        {.deadline = absl::Now() + absl::Seconds(30)}, [&](auto& context) {
          return stub_.ListModels(&context, {}, &response);
        }));
    limits_ = response.limits();
    if (limits_.variant_bytes() > 0)
      info_.variant_bytes = limits_.variant_bytes();
    info_.icu_version = response.icu_version();
    info_.text_version = std::max(1, response.text_version());
    for (const v1::ModelInfo& model : response.models()) {
      info_.models.push_back({.name = model.name(),
                              .hash = model.model_hash(),
                              .source_language = model.source_language(),
                              .target_language = model.target_language(),
                              .parameters = model.parameters(),
                              .device = model.device(),
                              .precision = model.precision(),
                              .language_tags = {model.language_tags().begin(),
                                                model.language_tags().end()}});
      ModelInfo& info = info_.models.back();
      info.max_source_length = model.max_source_length();
      for (const v1::Direction& direction : model.directions()) {
        info.directions.push_back(
            {direction.source_language(), direction.target_language()});
      }
    }
    return absl::OkStatus();
  }

  const ServerInfo& info() const override { return info_; }

  absl::StatusOr<std::vector<Translation>> TranslateWith(
      const std::string& model, std::string hash,
      absl::Span<const std::string> sources, const TranslateOptions& options,
      const CallContext& call) override {
    // gRPC would reject invalid UTF-8 without saying where it is.
    TD_RETURN_IF_ERROR(CheckCall(sources, options, call));
    v1::TranslateRequest request;
    request.set_model(model);
    WriteTranslateOptions(options, *request.mutable_options());
    std::vector<Translation> translations;
    const auto fit = [&](absl::Span<const std::string> rest) {
      return CountThatFit(
          rest, limits_.texts(), RoomBeside(request.options()),
          [](const std::string& text) { return std::ssize(text); });
    };
    const auto send = [&](absl::Span<const std::string> part, size_t before) {
      request.mutable_texts()->Assign(part.begin(), part.end());
      v1::TranslateResponse response;
      const absl::Status status = channel_->Call(call, [&](auto& context) {
        return stub_.Translate(&context, request, &response);
      });
      if (absl::IsNotFound(status) && !hash.empty()) return ModelChanged();
      if (!status.ok()) return Renumber(status, static_cast<int64_t>(before));
      if (hash.empty()) hash = response.model_hash();
      if (!response.model_hash().empty() && response.model_hash() != hash)
        return ModelChanged();
      if (response.translations_size() != request.texts_size()) {
        return absl::InternalError("the server miscounted the translations");
      }
      for (const v1::Translation& message : response.translations()) {
        translations.push_back(FromProto(message));
      }
      return absl::OkStatus();
    };
    TD_RETURN_IF_ERROR(SendInParts(sources, fit, send));
    return translations;
  }

  absl::StatusOr<TranslatedDocument> TranslateDocument(
      const std::string& model, const Document& document,
      const TranslateOptions& options, const CallContext& call) override {
    TD_RETURN_IF_ERROR(Validate(options));
    v1::TranslateDocumentRequest request = ToProto(document);
    request.set_model(model);
    WriteTranslateOptions(options, *request.mutable_options());
    v1::TranslateDocumentResponse response;
    TD_RETURN_IF_ERROR(channel_->Call(call, [&](auto& context) {
      return stub_.TranslateDocument(&context, request, &response);
    }));
    return FromProto(std::move(response));
  }

  absl::StatusOr<Counts> NoisyEval(const ModelInfo& model,
                                   absl::Span<const Example> examples,
                                   const EvalOptions& asked, bool keep_texts,
                                   const CallContext& call) override {
    TD_RETURN_IF_ERROR(Validate(asked));
    const EvalOptions options = Settled(asked);
    v1::NoisyEvalRequest request;
    request.set_model(model.name);
    *request.mutable_options() = MessageOf(options);
    request.mutable_options()->set_intervals(false);
    request.mutable_options()->set_return_counts(true);
    request.mutable_options()->set_return_texts(keep_texts);
    const int64_t most = std::min(
        limits_.examples(),
        limits_.noisy_inputs() / static_cast<int64_t>(options.Columns()));
    Counts all;
    const auto fit = [&](absl::Span<const Example> rest) {
      return CountThatFit(rest, most, RoomBeside(request.options()), SizeOf);
    };
    const auto send = [&](absl::Span<const Example> part,
                          size_t /*before*/) -> absl::Status {
      request.clear_examples();
      for (const Example& example : part)
        *request.add_examples() = MessageOf(example);
      TD_ASSIGN_OR_RETURN(
          const std::string bytes,
          StreamCounts(model, request, options.translate.search, call));
      TD_ASSIGN_OR_RETURN(Counts counts, DecodeCounts(bytes, options));
      all.Add(std::move(counts), options.fragile_sentences);
      return absl::OkStatus();
    };
    TD_RETURN_IF_ERROR(SendInParts(examples, fit, send));
    return all;
  }

 private:
  int64_t RoomBeside(const google::protobuf::Message& options) const {
    return limits_.message_bytes() -
           static_cast<int64_t>(options.ByteSizeLong());
  }

  absl::StatusOr<std::string> StreamCounts(const ModelInfo& model,
                                           const v1::NoisyEvalRequest& request,
                                           const SearchOptions& search,
                                           const CallContext& call) {
    std::string bytes;
    v1::Report report;
    TD_RETURN_IF_ERROR(channel_->Call(call, [&](auto& context) {
      bytes.clear();
      const auto stream = stub_.NoisyEval(&context, request);
      for (v1::NoisyEvalResponse response; stream->Read(&response);) {
        bytes += response.counts().data();
        if (response.has_report()) report = response.report();
      }
      return stream->Finish();
    }));
    const ModelLanguages languages = model.Languages();
    const absl::StatusOr<Direction> direction =
        languages.Choose({request.options().source_language(),
                          request.options().target_language()});
    if (report.systems().empty() ||
        report.systems(0).model_hash() !=
            (direction.ok() ? languages.HashFor(*direction, model.hash)
                            : model.hash) ||
        (!report.systems(0).settings().ends_with("raw") &&
         std::max(1, report.systems(0).text_version()) != info_.text_version) ||
        !absl::StrContains(report.signature() + "|",
                           "|icu:" + info_.icu_version + "|")) {
      return absl::AbortedError(
          "the model or the server's version changed during the run, or the "
          "replicas differ, so the scores would be mixed");
    }
    // A server ignores a field that it does not know.
    absl::Status status;
    search.ForEachRecorded([&](std::string_view name, double /*value*/) {
      if (!absl::StrContains(report.signature(), absl::StrCat("|", name, ":")))
        status =
            Invalid("the server cannot evaluate with ", name, "; upgrade it");
    });
    TD_RETURN_IF_ERROR(status);
    return bytes;
  }

  std::unique_ptr<Channel> channel_;
  v1::TranslationService::Stub stub_;
  ServerInfo info_;
  v1::Limits limits_;
};

}  // namespace

absl::StatusOr<std::shared_ptr<Connection>> Connection::Open(
    const std::string& target, const ConnectionOptions& options) {
  TD_ASSIGN_OR_RETURN(auto channel, Channel::Create(target, options));
  auto connection = std::make_shared<GrpcConnection>(std::move(channel));
  TD_RETURN_IF_ERROR(connection->Greet());
  return connection;
}

absl::StatusOr<ModelInfo> Connection::FindModel(const std::string& name,
                                                const Direction& wanted) const {
  TD_ASSIGN_OR_RETURN(
      const ModelInfo* found,
      FindRequested(info().models, name, wanted, &ModelInfo::Languages));
  return *found;
}

}  // namespace tokendrop
