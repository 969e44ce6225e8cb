#include "client/cli/output_watch.h"

#include <atomic>
#include <mutex>
#include <utility>

#include "eval/metrics/score_warnings.h"
#include "flags/console/progress.h"

namespace tokendrop {
namespace {

// Chunks are watched until they have given this many outputs.
constexpr size_t kSampleOutputs = 20'000;

}  // namespace

struct OutputWatch::Sample {
  std::atomic<size_t> outputs = 0;
  std::mutex mutex;
  TokenizedLines lines;  // One for each sentence.
};

OutputWatch::OutputWatch(System& system) : sample_(std::make_shared<Sample>()) {
  system.count = [sample = sample_, count = std::move(system.count)](
                     const Chunk& chunk, const EvalOptions& options,
                     bool keep_texts, const CallContext& call) {
    const bool watched = sample->outputs.fetch_add(
                             chunk.size() * options.Columns()) < kSampleOutputs;
    absl::StatusOr<Counts> counts =
        count(chunk, options, keep_texts || watched, call);
    if (!counts.ok() || !watched) return counts;
    const std::scoped_lock lock(sample->mutex);
    for (SentenceCounts& sentence : counts->sentences) {
      if (!sentence.texts.empty()) sample->lines.Add(sentence.texts[0].output);
      if (!keep_texts) sentence.texts = std::vector<Exchange>();
    }
    return counts;
  };
}

void OutputWatch::Report(const std::string& name,
                         const BleuOptions& options) const {
  if (const auto warning = sample_->lines.Warning(options)) {
    Warn(absl::StrCat(name, ": ", *warning));
  }
}

}  // namespace tokendrop
