#ifndef TOKENDROP_EVAL_RUN_SYSTEM_H_
#define TOKENDROP_EVAL_RUN_SYSTEM_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "api/model_info.h"
#include "api/translator.h"
#include "eval/evaluation.h"
#include "eval/robustness.h"

namespace tokendrop {

// The most noisy inputs that PlanParts keeps in mind.
inline constexpr size_t kRememberedInputs = 1'000'000;

// The answers that a service gave in earlier runs, with which its translator
// spares it those calls. Thread-safe.
class KeptAnswers {
 public:
  virtual ~KeptAnswers() = default;

  virtual std::optional<std::string> Recall(
      const std::string& source) const = 0;

  // Asks the service itself, and keeps nothing.
  virtual absl::StatusOr<std::vector<Translation>> AskAnew(
      absl::Span<const std::string> sources, const CallContext& call) = 0;

  // For this run, or `for_good`.
  virtual absl::Status Forget(bool for_good) = 0;
};

// Something that translates, ready for use: a model of an Engine or of a
// server, or an outside program or service. For Evaluate it may also be saved
// results.
struct System {
  ModelInfo info;  // Its name is the label.

  // For its calls. An outside system takes neither.
  Direction direction;
  TextOptions handling;
  bool is_outside = false;

  std::shared_ptr<Translator> translator;

  // Finds the model's own pieces in a text. Only a model of an Engine has it.
  Segmenter pieces;

  // Takes the place of CountChunk, as for a server, which counts by itself.
  std::function<absl::StatusOr<Counts>(const Chunk&, const EvalOptions&,
                                       bool keep_texts, const CallContext&)>
      count_elsewhere;

  // A report with this system alone. With it, nothing is translated.
  std::optional<Evaluation> saved;

  std::string icu_version;  // Of whatever makes its noise; empty for ours.
  int text_version = kTextHandlingVersion;      // Of whatever handles its text.
  std::optional<int64_t> server_variant_bytes;  // See CheckVariantBytes.

  // Whether `handling` is the default only because nobody chose. It then goes
  // on raw with a state folder from before there was any.
  bool may_turn_raw = false;

  // Texts in a call, and calls at once, that keep it busy.
  size_t lines_a_call = 500;
  size_t inputs_a_chunk = kChunkInputs;
  int calls_at_once = 4;

  // What its user calls this version of an outside system. With one, what a
  // state folder holds of it is taken on trust. See eval/run/recheck.h.
  std::string version;

  // Of a service, and else null.
  std::shared_ptr<KeptAnswers> journal;
  std::function<int64_t()> answers_cut_off;  // So far.

  static System Outside(ModelInfo info, std::shared_ptr<Translator> translator);

  // Leaves a model with one direction, and the languages and hash of that. A
  // source of kAutoLanguage stays in `direction`.
  absl::Status Direct(const Direction& wanted);

  // `options` with what belongs to this system.
  EvalOptions Own(EvalOptions options) const;

  SystemSettings Settings() const;

  // Divides `examples` into chunks that take little memory to count.
  absl::StatusOr<std::vector<Chunk>> PlanParts(
      absl::Span<const Example> examples, const EvalOptions& options,
      const CallContext& call) const;

  // CountChunk, done where the system is.
  absl::StatusOr<Counts> Count(const Chunk& chunk, const EvalOptions& options,
                               bool keep_texts, const CallContext& call) const;
};

}  // namespace tokendrop

#endif  // TOKENDROP_EVAL_RUN_SYSTEM_H_
