#ifndef TOKENDROP_MODEL_TEXT_BATCH_H_
#define TOKENDROP_MODEL_TEXT_BATCH_H_

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/types/span.h"
#include "core/translator.h"
#include "model/model.h"
#include "model/search/search_batch.h"

namespace tokendrop {

// The texts of one call, taken apart into segments that the model can take, and
// put together again from their translations.
class TextBatch {
 public:
  // `model` must outlive the result. Makes the checks of CheckCall, and those
  // of the direction and of language tags.
  static absl::StatusOr<TextBatch> Create(const Model& model,
                                          absl::Span<const std::string> sources,
                                          const SearchOptions& options,
                                          const CallContext& call = {});

  // The number of segments. Blank texts have none.
  size_t size() const { return segments_.size(); }

  // The search for segment i, without its callbacks. Longer segments come
  // first, so that neighbours are alike and the last to finish are short.
  SearchTask Task(size_t i) const;

  // What that search takes of a batch.
  SearchLoad Load(size_t i) const;

  // Different segments may be set from different threads.
  void SetResult(size_t i, absl::Span<const Hypothesis> hypotheses);

  // Needs every result.
  std::vector<Translation> Assemble() const;

 private:
  struct Segment {
    std::vector<TokenId> source;
    std::string gap_before;
    std::vector<Alternative> translations;  // The best is first.
    bool ended = false;                     // Of the best.
  };
  struct Text {
    std::vector<TokenId> tag;  // A prefix or language tag, for each segment.
    size_t segments = 0;
    std::string gap_after;
    bool was_cut = false;
  };

  TextBatch(const Model& model, SearchOptions options)
      : model_(&model), options_(std::move(options)) {}

  BeamOptions BeamFor(size_t source_tokens) const;
  void AddText(std::string_view source, const CallContext& call);

  // Adds `part` as one segment or, cut at word boundaries, as several. `rest`
  // is what no segment covers yet of the text that `part` points into.
  void AddPart(std::string_view part, std::string_view& rest, Text& text,
               const CallContext& call);

  Translation Assemble(const Text& text,
                       absl::Span<const Segment> segments) const;

  const Model* model_;
  SearchOptions options_;
  std::string source_language_;
  PromptIds prompt_;
  std::vector<Text> texts_;
  std::vector<Segment> segments_;  // In the order of the texts.
  std::vector<size_t> by_length_;
};

}  // namespace tokendrop

#endif  // TOKENDROP_MODEL_TEXT_BATCH_H_
