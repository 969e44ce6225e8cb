#ifndef TOKENDROP_MODEL_SEARCH_BATCH_H_
#define TOKENDROP_MODEL_SEARCH_BATCH_H_

#include <functional>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "model/beam.h"
#include "model/step_decoder.h"

namespace tokendrop {

// One sentence to translate.
struct SearchTask {
  std::vector<TokenId> source;  // With its end token.
  int beam = 1;
  int max_length = 1;

  // Asked before each step; an error ends this task alone. May be empty.
  std::function<absl::Status()> check;

  // Called once, from Step.
  std::function<void(absl::StatusOr<Hypothesis>)> done;

  // Its share of a batch: source tokens times beam.
  int cost() const { return static_cast<int>(source.size()) * beam; }
};

// Searches for many sentences at once. Each leaves as soon as it is finished,
// and new ones may join between any two steps. For one thread at a time.
class SearchBatch {
 public:
  // `special` are the target vocabulary's ids. `capacity` is the most cost that
  // the batch holds, though one task is always let in.
  SearchBatch(std::unique_ptr<StepDecoder> decoder, const SpecialIds& special,
              int capacity);

  bool empty() const { return sentences_.empty(); }
  bool HasRoomFor(const SearchTask& task) const;

  void Add(SearchTask task);

  // Extends every sentence by one piece, and returns the number of rows that
  // took. If the decoder fails, every sentence ends with its error.
  int Step();

 private:
  struct Sentence {
    SearchTask task;
    Beam beam;
    std::vector<Slot> slots;  // The source's, then every hypothesis's.
    absl::Status status;
  };

  absl::Span<const Slot> TakeSlots(size_t count, Sentence& sentence);
  absl::Status EncodeNewcomers();
  absl::Status Extend();
  void RemoveFinished();

  std::unique_ptr<StepDecoder> decoder_;
  SpecialIds special_;
  std::vector<TokenId> banned_;
  int capacity_;
  int cost_ = 0;
  std::vector<Sentence> sentences_;
  std::vector<Slot> free_slots_;
  Slot slots_made_ = 0;
  StepInput input_;
  std::vector<Candidate> candidates_;
};

}  // namespace tokendrop

#endif  // TOKENDROP_MODEL_SEARCH_BATCH_H_
