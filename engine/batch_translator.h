#ifndef TOKENDROP_ENGINE_BATCH_TRANSLATOR_H_
#define TOKENDROP_ENGINE_BATCH_TRANSLATOR_H_

#include <array>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "api/pipeline.h"
#include "eval/run/system.h"

namespace tokendrop {

// Sends texts to a system in batches, several at once, and hands the
// translations over in order. For one thread.
class BatchTranslator {
 public:
  using Take = std::function<absl::Status(const std::vector<Translation>&)>;

  // `unit` is what messages call a text, such as "line".
  BatchTranslator(const System& system, const SearchOptions& search,
                  std::string unit, Take take, CallContext call = {});

  // The most texts worth sending at once.
  size_t batch_size() const { return system_->lines_a_call; }

  absl::Status Add(absl::Span<const std::string> texts);

  // Waits until `take` has had all.
  absl::Status Flush() { return pipeline_.Drain(); }

  // One for each mark that some translations so far have.
  std::vector<std::string> Warnings() const;

 private:
  struct Mark {
    int64_t count = 0;
    int64_t first = 0;
  };

  void CountMarks(const Translation& translation);

  const System* system_;
  TranslateOptions options_;
  std::string unit_;
  int64_t sent_ = 0;
  int64_t taken_ = 0;
  // Cut, stopped, and each Fault.
  std::array<Mark, 2 + kFaultNames.names.size()> marks_{};
  Pipeline<std::vector<Translation>> pipeline_;
};

}  // namespace tokendrop

#endif  // TOKENDROP_ENGINE_BATCH_TRANSLATOR_H_
