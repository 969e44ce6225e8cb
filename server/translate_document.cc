// Api::TranslateDocument, and the memory that a document holds.

#include <algorithm>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_replace.h"
#include "proto/convert.h"
#include "server/api.h"
#include "server/document_cost.h"
#include "server/heap_meter.h"
#include "server/translate_cost.h"

namespace tokendrop {
namespace {

// Keeps a share at what a document and its running batches hold. Room for
// ordinary batches is taken at the start, so that a busy server refuses a
// document before it has worked on it. Thread-safe.
class DocumentShare {
 public:
  explicit DocumentShare(WorkBudget::Share& share) : share_(&share) {}

  // Makes room for at least so much.
  absl::Status Hold(int64_t bytes, int64_t for_batches = 0) {
    const std::scoped_lock lock(mutex_);
    held_ = std::max(held_, bytes);
    for_batches_ = std::max(for_batches_, for_batches);
    return share_->Resize(held_ + for_batches_);
  }

  // Makes room for `at_the_end` besides `fixed`. Half of that is needed only to
  // write the document, when its batches have left their room to it.
  absl::Status Grow(int64_t fixed, int64_t at_the_end) {
    const std::scoped_lock lock(mutex_);
    held_ = std::max(
        held_, fixed + std::max(at_the_end / 2, at_the_end - for_batches_));
    return share_->Resize(held_ + for_batches_);
  }

  // A batch that finds no room waits for the others to end. Once the work has
  // begun it also waits for other calls, but not for ever, as they may be
  // documents that wait too.
  absl::Status StartBatch(int64_t bytes, const CallContext& call) {
    std::unique_lock lock(mutex_);
    for (absl::Duration patience = kMostWaitForRoom;;) {
      const int64_t wanted = std::max(for_batches_, running_ + bytes);
      absl::Status room = share_->Resize(held_ + wanted);
      if (room.ok()) {
        running_ += bytes;
        has_begun_ = true;
        return room;
      }
      constexpr absl::Duration kPause = absl::Milliseconds(50);
      if (running_ == 0) {
        patience -= kPause;
        if (!has_begun_ || !IsQueueFull(room) || patience < kPause) return room;
      }
      TD_RETURN_IF_ERROR(call.Check());
      batch_ended_.wait_for(lock, absl::ToChronoMilliseconds(kPause));
    }
  }

  void EndBatch(int64_t bytes) {
    const std::scoped_lock lock(mutex_);
    running_ -= bytes;
    batch_ended_.notify_all();
  }

 private:
  std::mutex mutex_;
  std::condition_variable batch_ended_;
  WorkBudget::Share* share_;
  int64_t held_ = 0;
  int64_t for_batches_ = 0;
  int64_t running_ = 0;
  bool has_begun_ = false;
};

// Counts a document's texts, and the memory of each batch.
class MeteredTranslator final : public Translator {
 public:
  MeteredTranslator(std::shared_ptr<Translator> model, DocumentShare& share,
                    HeapMeter& meter, std::atomic<int64_t>& texts)
      : model_(std::move(model)),
        share_(&share),
        meter_(&meter),
        texts_(&texts) {}

  absl::StatusOr<std::vector<Translation>> Translate(
      absl::Span<const std::string> sources, const TranslateOptions& options,
      const CallContext& call) override {
    meter_->Stop();  // The document is parsed.
    *texts_ += std::ssize(sources);
    const int64_t bytes = BytesToTranslate(sources, options);
    TD_RETURN_IF_ERROR(share_->StartBatch(bytes, call));
    const absl::Cleanup end = [&] { share_->EndBatch(bytes); };
    return model_->Translate(sources, options, call);
  }

 private:
  std::shared_ptr<Translator> model_;
  DocumentShare* share_;
  HeapMeter* meter_;
  std::atomic<int64_t>* texts_;
};

// The library's name for that option is the command's.
absl::Status WithFormatField(const absl::Status& status) {
  std::string message(status.message());
  if (absl::StrReplaceAll({{"`input_format`", "`format`"}}, &message) == 0)
    return status;
  return {status.code(), message};
}

}  // namespace

absl::StatusOr<v1::TranslateDocumentResponse> Api::TranslateDocument(
    v1::TranslateDocumentRequest request, const CallContext& call,
    WorkBudget::Share& share, RequestRecord& record, Observer* observer) const {
  constexpr size_t kMostNameBytes = 4096;
  if (std::max(request.name().size(), request.existing_name().size()) >
      kMostNameBytes)
    return Invalid("a file's name may have ", kMostNameBytes, " bytes");
  // The threads of its batches, each with copies of the options.
  const int64_t fixed =
      (4 << 20) + 16 * static_cast<int64_t>(request.options().SpaceUsedLong());
  const int64_t files =
      BytesToDecode(request.content()) + BytesToDecode(request.existing());
  DocumentShare memory(share);
  TD_RETURN_IF_ERROR(memory.Hold(fixed + files));
  TD_ASSIGN_OR_RETURN(const TranslateOptions options,
                      ReadTranslateOptions(request.options()));
  TD_RETURN_IF_ERROR(options_.limits.beam.Check(options.search.beam));
  TD_RETURN_IF_ERROR(Validate(options));
  Document document = TakeDocument(request);
  document.admit = [&](int64_t bytes) {
    constexpr int64_t kForOrdinaryBatches = 32 << 20;
    const int64_t parsed = BytesToParse(document, bytes);
    return memory.Hold(fixed + files + parsed,
                       std::min(parsed, kForOrdinaryBatches));
  };

  HeapMeter meter(call, kGrowthOfADocument, [&](int64_t bytes) {
    return memory.Grow(fixed + files, bytes);
  });

  // The system keeps the weights that it finds here, whatever is reloaded.
  std::string hash;
  std::atomic<int64_t> texts = 0;
  const auto open = [&](const Direction& wanted) -> absl::StatusOr<System> {
    TD_ASSIGN_OR_RETURN(const ModelHandle model,
                        engine_->Find(request.model(), wanted));
    record.model = model.name();
    hash = model.hash();
    TD_ASSIGN_OR_RETURN(System system, model.AsSystem(wanted, options.text,
                                                      /*may_refuse=*/true));
    system.translator = std::make_shared<MeteredTranslator>(
        system.translator, memory, meter, texts);
    return system;
  };
  absl::StatusOr<TranslatedDocument> result =
      tokendrop::TranslateDocument(document, options.direction, options.search,
                                   open, observer, meter.call());
  record.items = texts;
  TD_RETURN_IF_ERROR(meter.status());
  TD_RETURN_IF_ERROR(WithFormatField(result.status()));
  for (const DocumentWarning& warning : result->warnings)
    telemetry_->CountWarning(record.model, warning.kind);
  v1::TranslateDocumentResponse response = ToProto(*std::move(result));
  response.set_model_hash(hash);
  return response;
}

}  // namespace tokendrop
