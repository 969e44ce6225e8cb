#ifndef TOKENDROP_MODEL_SEARCH_BATCH_H_
#define TOKENDROP_MODEL_SEARCH_BATCH_H_

#include <functional>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "model/beam.h"
#include "model/step_decoder.h"

namespace tokendrop {

// A sentence's share of a batch.
inline int SearchCost(size_t source_tokens, int beam) {
  return static_cast<int>(source_tokens) * beam;
}

// One sentence to translate.
struct SearchTask {
  std::vector<TokenId> source;  // With its end token.
  BeamOptions beam;

  // Asked before each step; an error ends this task alone. May be empty.
  std::function<absl::Status()> check;

  // Called once, from Step, with at least one hypothesis; the best is first.
  std::function<void(const absl::StatusOr<std::vector<Hypothesis>>&)> done;

  int cost() const { return SearchCost(source.size(), beam.width); }
};

// Searches for many sentences at once. Each leaves as soon as it is finished,
// and new ones may join between any two steps. For one thread at a time.
class SearchBatch {
 public:
  // `capacity` is the most cost that
  // the batch holds, though one task is always let in.
  SearchBatch(std::unique_ptr<StepDecoder> decoder, const SearchTokens& tokens,
              int capacity);

  bool empty() const { return sentences_.empty(); }
  bool HasRoomFor(int cost) const {
    return empty() || cost_ + cost <= capacity_;
  }

  void Add(SearchTask task);

  // Extends every sentence by one piece, and returns the number of rows that
  // took. If the decoder fails, every sentence ends with its error.
  int Step();

 private:
  struct Sentence {
    SearchTask task;
    Beam beam;
    std::vector<Slot> source_slots;
    absl::Status status;
  };

  absl::Status EncodeNewcomers();
  absl::Status Extend();
  void RemoveFinished();

  std::unique_ptr<StepDecoder> decoder_;
  SearchTokens tokens_;
  int capacity_;
  int cost_ = 0;
  std::vector<Sentence> sentences_;
  SlotPool pool_;
  StepInput input_;
  std::vector<Candidate> candidates_;
};

}  // namespace tokendrop

#endif  // TOKENDROP_MODEL_SEARCH_BATCH_H_
