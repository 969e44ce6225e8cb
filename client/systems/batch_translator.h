#ifndef TOKENDROP_CLIENT_SYSTEMS_BATCH_TRANSLATOR_H_
#define TOKENDROP_CLIENT_SYSTEMS_BATCH_TRANSLATOR_H_

#include <array>
#include <cstdint>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "client/systems/pipeline.h"
#include "client/systems/system.h"

namespace tokendrop {

// Counts the translations with some mark, to warn of each mark once.
class Tally {
 public:
  // `unit` is what was translated, such as "line".
  explicit Tally(std::string unit) : unit_(std::move(unit)) {}

  void Add(const Translation& translation);
  void Report() const;

  const std::string& unit() const { return unit_; }

 private:
  struct Mark {
    int64_t count = 0;
    int64_t first = 0;
  };

  std::string unit_;
  int64_t seen_ = 0;
  std::array<Mark, 2 + kFaults> marks_{};  // Cut, stopped, and each Fault.
};

// Translates batches of texts, several at once, and hands them over in order.
class BatchTranslator {
 public:
  using Take = std::function<absl::Status(const std::vector<Translation>&)>;

  BatchTranslator(const System& system, TranslateOptions options,
                  std::string unit, Take take);

  // The most texts worth sending at once.
  size_t batch_size() const { return system_->lines_a_call; }

  absl::Status Add(absl::Span<const std::string> texts);
  absl::Status Flush() { return pipeline_.Drain(); }

  // Flushes, and warns of the marks.
  absl::Status Finish();

 private:
  const System* system_;
  TranslateOptions options_;
  Tally tally_;
  int64_t sent_ = 0;
  Pipeline<std::vector<Translation>> pipeline_;
};

// An outside system gives no score, which is then null.
std::string ToJsonLine(const Translation& translation, bool has_score);

}  // namespace tokendrop

#endif  // TOKENDROP_CLIENT_SYSTEMS_BATCH_TRANSLATOR_H_
