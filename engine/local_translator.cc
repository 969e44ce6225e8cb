#include "engine/local_translator.h"

#include <future>
#include <vector>

#include "base/status.h"
#include "engine/text_batch.h"

namespace tokendrop {
namespace {

// Translates segments `first`, `first + stride`, and so on.
absl::Status TranslateShare(const Model& model, TextBatch& texts, size_t first,
                            size_t stride, const CallContext& call) {
  const std::unique_ptr<SearchBatch> batch = model.NewBatch();
  absl::Status status;
  for (size_t i = first; i < texts.size() && status.ok(); i += stride) {
    SearchTask task = texts.Task(i);
    task.check = [&call] { return call.Check(); };
    task.done = [&texts, &status, i](const auto& result) {
      status.Update(result.status());
      if (result.ok()) texts.SetResult(i, *result);
    };
    while (!batch->HasRoomFor(task.load())) batch->Step();
    batch->Add(std::move(task));
  }
  while (!batch->empty()) batch->Step();
  return status;
}

}  // namespace

absl::StatusOr<std::vector<Translation>> LocalTranslator::Translate(
    absl::Span<const std::string> sources, const TranslateOptions& options,
    const CallContext& call) {
  TD_ASSIGN_OR_RETURN(TextBatch texts,
                      TextBatch::Create(*model_, sources, options, call));
  std::vector<std::future<absl::Status>> others;
  for (int i = 1; i < threads_; ++i) {
    others.push_back(std::async(std::launch::async, [&, i] {
      return TranslateShare(*model_, texts, i, threads_, call);
    }));
  }
  absl::Status status = TranslateShare(*model_, texts, 0, threads_, call);
  for (std::future<absl::Status>& other : others) status.Update(other.get());
  TD_RETURN_IF_ERROR(status);
  return texts.Assemble();
}

}  // namespace tokendrop
