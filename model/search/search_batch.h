#ifndef TOKENDROP_MODEL_SEARCH_SEARCH_BATCH_H_
#define TOKENDROP_MODEL_SEARCH_SEARCH_BATCH_H_

#include <cstdint>
#include <deque>
#include <functional>
#include <limits>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "model/search/beam.h"
#include "model/transformer/step_decoder.h"

namespace tokendrop {

// What sentences take of a batch.
struct SearchLoad {
  int64_t cost = 0;   // Source tokens times the beam's width.
  int64_t rows = 0;   // Of a step, at most.
  int64_t slots = 0;  // Of the decoder's cache, at most.

  static SearchLoad Of(int64_t source_tokens, const BeamOptions& beam) {
    const int width = beam.search.beam;
    return {source_tokens * width, width,
            source_tokens + int64_t{width} * beam.search.max_length};
  }

  SearchLoad operator+(const SearchLoad& other) const {
    return {cost + other.cost, rows + other.rows, slots + other.slots};
  }
  SearchLoad operator-(const SearchLoad& other) const {
    return {cost - other.cost, rows - other.rows, slots - other.slots};
  }
  SearchLoad operator/(int divisor) const {
    return {cost / divisor, rows / divisor, slots / divisor};
  }
  bool Within(const SearchLoad& most) const {
    return cost <= most.cost && rows <= most.rows && slots <= most.slots;
  }
};

struct BatchLimits {
  static constexpr int64_t kNone = std::numeric_limits<int32_t>::max();

  // One sentence is let in whatever it takes.
  SearchLoad most = {.cost = 1536, .rows = kNone, .slots = kNone};

  // More new source tokens than this are encoded in several passes.
  int64_t encoded_at_once = kNone;

  // A full batch takes no sentence until an eighth of it is free. On a GPU, the
  // encoder needs as long for one sentence as for dozens.
  bool admit_in_groups = false;
};

// One sentence to translate. That may take several searches, one after another.
struct SearchTask {
  std::vector<TokenId> source;  // With its end token.
  BeamOptions beam;

  // Asked before each step; an error ends this task alone. May be empty.
  std::function<absl::Status()> check;

  // Gets the result of each search: at least one hypothesis, the best first. If
  // it sets another `source` and `beam` and returns true, that search follows.
  // May be empty.
  std::function<bool(absl::Span<const Hypothesis> found, SearchTask& task)>
      follow_up;

  // Called once, from Step, with the result of the last search.
  std::function<void(const absl::StatusOr<std::vector<Hypothesis>>&)> done;

  SearchLoad load() const { return SearchLoad::Of(std::ssize(source), beam); }
};

// Searches for many sentences at once. Each leaves as soon as it is finished,
// and new ones may join between any two steps. For one thread at a time.
//
// When the decoder runs out of memory, half of the sentences start again with a
// new one, and the others wait. The batch keeps that size until it is empty.
class SearchBatch {
 public:
  SearchBatch(DecoderFactory new_decoder, const SearchTokens& tokens,
              const BatchLimits& limits = {});

  bool empty() const { return searches_.empty() && waiting_.empty(); }
  bool HasRoomFor(const SearchLoad& load) const {
    return waiting_.empty() && Fits(load);
  }

  // If it throws std::bad_alloc, the task is not added.
  void Add(SearchTask task);

  // Extends every sentence by one piece, and returns the number of rows that
  // took. If the decoder fails, or has no memory even for one sentence, those
  // that it worked on end with its error.
  int Step();

 private:
  struct Search {
    SearchTask task;
    Beam beam;
    std::vector<Slot> source_slots;
    absl::Status status;
  };

  bool Fits(const SearchLoad& load) const;
  void Start(SearchTask task);
  void StartAgainWithHalf();
  absl::Status Decode();
  absl::Status EncodeNewcomers();
  absl::Status Extend();
  void RemoveFinished();

  DecoderFactory new_decoder_;
  std::unique_ptr<StepDecoder> decoder_;  // Made when first needed.
  SearchTokens tokens_;
  BatchLimits limits_;
  SearchLoad most_;  // As in `limits_`, or less after a lack of memory.
  SearchLoad load_;  // Of `searches_`.
  std::vector<Search> searches_;
  std::deque<SearchTask> waiting_;
  bool last_chance_ = false;  // One sentence ran out of memory alone.
  SlotPool pool_;
  StepInput input_;
  std::vector<Candidate> candidates_;
};

}  // namespace tokendrop

#endif  // TOKENDROP_MODEL_SEARCH_SEARCH_BATCH_H_
