// Api::TranslateDocument, and the memory that a document holds.

#include <algorithm>
#include <memory>
#include <mutex>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "formats/documents/document.h"
#include "proto/convert.h"
#include "server/api.h"
#include "server/translate_cost.h"

namespace tokendrop {
namespace {

bool IsGzip(std::string_view file) { return file.starts_with("\x1f\x8b"); }

// Until it is decoded, a file is held as it came, as a copy and as UTF-8.
int64_t BytesToDecode(std::string_view file) {
  constexpr size_t kMostDeflateRatio = 1032;
  const size_t text = IsGzip(file) ? std::min(kMostDeflateRatio * file.size(),
                                              kMaxDocumentTextBytes)
                                   : file.size();
  return static_cast<int64_t>(3 * file.size() + 3 * text);
}

// Each piece, code or node of a text starts with a sign. The first kind starts
// a paragraph, a cell or a pair of codes all by itself.
constexpr int64_t kForAnOpeningSign = 1300;
constexpr int64_t kForAnotherSign = 300;

int64_t BytesForSigns(std::string_view text) {
  int64_t bytes = 0;
  for (const char c : text) {
    if (absl::StrContains("\n\r\t<*_|~`[", c)) {
      bytes += kForAnOpeningSign;
    } else if (absl::ascii_ispunct(c)) {
      bytes += kForAnotherSign;
    }
  }
  return bytes;
}

// For a document whose text has so many `bytes`, from its parsing until its
// answer has left. The signs of a compressed one are not known yet.
int64_t BytesToParse(const Document& document, int64_t bytes) {
  constexpr int64_t kForAByte = 16;
  constexpr int64_t kForAZippedByte = 64;
  const absl::StatusOr<const DocumentFormat*> format =
      DocumentFormat::Of(document);
  if (format.ok() && (*format)->bytes == DocumentFormat::kPacked)
    return kForAZippedByte * bytes;
  if (IsGzip(document.content) || IsGzip(document.existing))
    return (kForAByte + kForAnOpeningSign / 2) * bytes;
  return kForAByte * bytes + BytesForSigns(document.content) +
         BytesForSigns(document.existing);
}

// Keeps a share at what a document and its running batches hold. Room for
// ordinary batches is taken at the start, so that a busy server refuses a
// document before it has worked on it. Thread-safe.
class DocumentShare {
 public:
  explicit DocumentShare(WorkBudget::Share& share) : share_(&share) {}

  absl::Status Hold(int64_t bytes, int64_t for_batches = 0) {
    const std::scoped_lock lock(mutex_);
    held_ = bytes;
    for_batches_ = for_batches;
    return share_->Resize(held_ + for_batches_);
  }

  // Call EndBatch even if it fails.
  absl::Status StartBatch(int64_t bytes) {
    const std::scoped_lock lock(mutex_);
    running_ += bytes;
    for_batches_ = std::max(for_batches_, running_);
    return share_->Resize(held_ + for_batches_);
  }

  void EndBatch(int64_t bytes) {
    const std::scoped_lock lock(mutex_);
    running_ -= bytes;
  }

 private:
  std::mutex mutex_;
  WorkBudget::Share* share_;
  int64_t held_ = 0;
  int64_t for_batches_ = 0;
  int64_t running_ = 0;
};

// Counts a document's texts, and the memory of each batch.
class MeteredTranslator final : public Translator {
 public:
  MeteredTranslator(std::shared_ptr<Translator> model, DocumentShare& share,
                    std::atomic<int64_t>& texts)
      : model_(std::move(model)), share_(&share), texts_(&texts) {}

  absl::StatusOr<std::vector<Translation>> Translate(
      absl::Span<const std::string> sources, const TranslateOptions& options,
      const CallContext& call) override {
    *texts_ += std::ssize(sources);
    const int64_t bytes = BytesToTranslate(sources, options);
    const absl::Cleanup end = [&] { share_->EndBatch(bytes); };
    TD_RETURN_IF_ERROR(share_->StartBatch(bytes));
    return model_->Translate(sources, options, call);
  }

 private:
  std::shared_ptr<Translator> model_;
  DocumentShare* share_;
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
    system.translator =
        std::make_shared<MeteredTranslator>(system.translator, memory, texts);
    return system;
  };
  absl::StatusOr<TranslatedDocument> result = tokendrop::TranslateDocument(
      document, options.direction, options.search, open, observer, call);
  record.items = texts;
  TD_RETURN_IF_ERROR(WithFormatField(result.status()));
  for (const DocumentWarning& warning : result->warnings)
    telemetry_->CountWarning(record.model, warning.kind);
  v1::TranslateDocumentResponse response = ToProto(*std::move(result));
  response.set_model_hash(hash);
  return response;
}

}  // namespace tokendrop
