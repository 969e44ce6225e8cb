#ifndef TOKENDROP_ENGINE_TEXT_BATCH_H_
#define TOKENDROP_ENGINE_TEXT_BATCH_H_

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/types/span.h"
#include "api/translator.h"
#include "model/model.h"
#include "model/search/search_batch.h"

namespace tokendrop {

class Sentence;
struct MaskedText;
struct TextRules;

// The texts of one call, taken apart into segments that the model can take, and
// put together again from their translations.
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

  // The search for segment i, without `check` and `done`. This must not move
  // while it runs. Longer segments come first, so that neighbours are alike and
  // the last to finish are short.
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
    size_t tag_size = 0;  // How much of `source` is a prefix or language tag.
    std::string gap_before;

    // Null if the translation needs no change. The segments of its phrases come
    // next.
    std::shared_ptr<const Sentence> sentence;

    mutable bool was_revised = false;  // Only its own search sets this.

    std::vector<Alternative> translations;     // The best is first.
    bool ended = false;                        // Of the best.
    std::vector<std::vector<float>> reliance;  // Of the best, on each phrase.
  };
  struct Text {
    std::string source;
    std::vector<TokenId> tag;  // A prefix or language tag, for each segment.
    size_t segments = 0;
    std::string gap_after;
    bool was_cut = false;
  };
  struct Draft;

  TextBatch(const Model& model, TranslateOptions options)
      : model_(&model), options_(std::move(options)) {}

  BeamOptions BeamFor(size_t source_tokens) const;
  absl::Status AddText(std::string_view source, const TextRules& rules,
                       const CallContext& call);

  // Adds `part` as one sentence or, cut at word boundaries, as several.
  void AddPart(std::string_view part, Draft& draft, const CallContext& call);

  // False if the model cannot take so much.
  bool AddSentence(std::string_view core, bool is_whole, Draft& draft);

  // `tag`, `text` and the end token; empty if the model cannot take so much.
  std::vector<TokenId> Encode(absl::Span<const TokenId> tag,
                              std::string_view text) const;

  bool Revise(const Segment& segment, const Hypothesis& best,
              SearchTask& task) const;

  Translation Assemble(const Text& text,
                       absl::Span<const Segment> segments) const;

  const Model* model_;
  TranslateOptions options_;
  PromptIds prompt_;
  std::vector<Text> texts_;
  std::vector<Segment> segments_;  // In the order of the texts.
  std::vector<size_t> by_length_;
};

}  // namespace tokendrop

#endif  // TOKENDROP_ENGINE_TEXT_BATCH_H_
