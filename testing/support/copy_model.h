#ifndef TOKENDROP_TESTING_SUPPORT_COPY_MODEL_H_
#define TOKENDROP_TESTING_SUPPORT_COPY_MODEL_H_

#include <algorithm>
#include <functional>
#include <limits>
#include <map>
#include <memory>
#include <utility>
#include <vector>

#include "base/os/files.h"
#include "model/model.h"
#include "testing/support/expect.h"

namespace tokendrop {

inline constexpr const char* kBundledModel =
    TOKENDROP_SOURCE_DIR "/examples/models/token-drop";

inline std::shared_ptr<const Tokenizer> BundledTokenizer() {
  return Must(
      Tokenizer::Create(Must(ReadFile(JoinPath(kBundledModel, "joint.spm")))));
}

// The same pieces under the ids of a small table that has language tags.
inline std::shared_ptr<const Tokenizer> TaggedTokenizer() {
  const std::string table =
      PieceTable::Format({"<unk>", ".", "▁dog", "▁A", ">>mol<<", ">>ron<<",
                          "門", "</s>", "<pad>"});
  return Must(Tokenizer::Create(BundledTokenizer()->model(),
                                Must(PieceTable::Parse(table))));
}

// Called before each step with the sources being worked on. Its error is the
// step's.
using StepHook =
    std::function<absl::Status(const std::vector<std::vector<TokenId>>&)>;

// A decoder without LibTorch that is sure of one translation: the source.
class CopyDecoder final : public StepDecoder {
 public:
  explicit CopyDecoder(StepHook hook) : hook_(std::move(hook)) {}

  absl::Status Encode(const Sequences& sources,
                      absl::Span<const Slot> slots) override {
    for (size_t i = 0; i < slots.size(); ++i) cache_[slots[i]] = sources.ids[i];
    return absl::OkStatus();
  }

  absl::Status Step(const StepInput& input, int count,
                    std::vector<Candidate>& candidates) override {
    const AttentionPlan& plan = input.source;
    candidates.assign(
        input.ids.size() * count,
        {.log_probability = -std::numeric_limits<float>::infinity()});
    std::vector<std::vector<TokenId>> sources(plan.groups());
    for (int g = 0; g < plan.groups(); ++g) {
      for (int k = plan.key_offsets[g]; k < plan.key_offsets[g + 1]; ++k) {
        sources[g].push_back(cache_.at(plan.key_rows[k]));
      }
      const int row = plan.query_offsets[g];
      const size_t at = input.positions[row];
      candidates[row * count] = {
          sources[g][std::min(at, sources[g].size() - 1)], -0.5F};
    }
    for (size_t row = 0; row < input.wanted.size(); ++row) {
      if (input.wanted[row] >= 0)
        candidates[(row + 1) * count - 1] = {input.wanted[row], -1};
    }
    return hook_ ? hook_(sources) : absl::OkStatus();
  }

 private:
  StepHook hook_;
  std::map<Slot, TokenId> cache_;
};

inline std::shared_ptr<const Model> CopyModel(const StepHook& hook = {}) {
  const auto tokenizer = BundledTokenizer();
  return std::make_shared<const Model>(Model{
      .config = {.max_source_length = 40},
      .languages = {.usual = {.source = "en"}},
      .vocabularies = {tokenizer, tokenizer},
      .new_decoder = [hook] { return std::make_unique<CopyDecoder>(hook); }});
}

}  // namespace tokendrop

#endif  // TOKENDROP_TESTING_SUPPORT_COPY_MODEL_H_
