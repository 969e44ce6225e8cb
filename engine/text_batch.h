#ifndef TOKENDROP_ENGINE_TEXT_BATCH_H_
#define TOKENDROP_ENGINE_TEXT_BATCH_H_

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/types/span.h"
#include "api/translator.h"
#include "model/model.h"
#include "model/search/search_batch.h"
#include "text/handling/draft.h"

namespace tokendrop {

// The texts of one call: parsed, taken apart into segments that the model can
// take, and written again from their translations.
class TextBatch {
 public:
  // `model` must outlive the result. Makes the checks of CheckCall, and those
  // of the direction, of language tags and of markup.
  static absl::StatusOr<TextBatch> Create(const Model& model,
                                          absl::Span<const std::string> sources,
                                          const TranslateOptions& options,
                                          const CallContext& call = {});

  // The number of segments. Texts with nothing to translate have none.
  size_t size() const { return segments_.size(); }

  // The search for segment i, without `check` and `done`. Its `follow_up` keeps
  // the results here, so this must not move while it runs. Different segments
  // may run on different threads. Longer ones come first, so that neighbours
  // are alike and the last to finish are short.
  SearchTask Task(size_t i);

  // What its first search takes of a batch.
  SearchLoad Load(size_t i) const;

  // Needs every task to have ended.
  std::vector<Translation> Assemble() const;

 private:
  struct Segment {
    std::vector<TokenId> source;
    size_t tag_size = 0;  // How much of `source` is a prefix or language tag.
    Sentence* sentence = nullptr;
  };
  struct Text {
    Draft draft;
    bool is_blank = false;
  };
  struct Round;

  TextBatch(const Model& model, const TranslateOptions& options)
      : model_(&model), search_(options.search), markup_(options.text.markup) {}

  absl::Status AddText(std::string_view source, const ParseOptions& syntax,
                       const CallContext& call);

  // `tag`, `text` and the end token; empty if the model cannot take so much.
  std::vector<TokenId> Encode(absl::Span<const TokenId> tag,
                              std::string_view text) const;

  BeamOptions BeamFor(size_t source_tokens) const;
  void AddDemands(const std::vector<Demand>& demands, BeamOptions& beam) const;
  void Ask(const Query& query, const Segment& segment, SearchTask& task) const;
  Answer AnswerOf(absl::Span<const Hypothesis> found,
                  absl::Span<const TokenId> source) const;

  const Model* model_;
  SearchOptions search_;
  Markup markup_;
  PromptIds prompt_;
  std::unique_ptr<const TextRules> rules_;
  std::vector<Text> texts_;
  std::vector<Segment> segments_;  // The longest first.
};

}  // namespace tokendrop

#endif  // TOKENDROP_ENGINE_TEXT_BATCH_H_
