#ifndef TOKENDROP_EVAL_EVALUATION_H_
#define TOKENDROP_EVAL_EVALUATION_H_

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "eval/counts.h"
#include "eval/eval_options.h"
#include "eval/gates.h"
#include "eval/regressed.h"

namespace tokendrop {

// The sentences whose position leaves `index` when divided by `count`.
struct Shard {
  int index = 0;
  int count = 1;

  bool Holds(int64_t position) const { return position % count == index; }
  bool operator==(const Shard&) const = default;
};

// From "I/N".
absl::StatusOr<Shard> ParseShard(std::string_view text);

// What was measured, and on which test set.
struct Setup {
  EvalOptions options;
  std::string icu_version;
  int references = 0;  // For each sentence.
  int64_t test_set_size = 0;
  std::string test_set_hash;
  Shard shard;
  std::string metric;  // The command that also scored the outputs, if any.

  // The code of the references' language, if that is plainly not the target.
  std::string wrong_language;

  std::string Signature() const;
};

// `examples` are the whole test set, and not empty.
Setup SetupFor(absl::Span<const Example> examples, const EvalOptions& options,
               std::string icu_version);

// Checks that scores under the two mean the same. Shards may differ.
absl::Status CheckComparable(const Setup& a, const Setup& b);

// What a system did besides its weights. The defaults are those of counts that
// were saved without any.
struct SystemSettings {
  bool is_ours = true;                    // Nothing is known of any other.
  TextOptions text = TextOptions::Raw();  // With no glossary or patterns.
  std::string terms_hash;  // Of the glossary and the patterns to keep, if any.
  int text_version = 0;    // Its kTextHandlingVersion, or 0 if it is raw.
  std::string precision;   // As in ModelInfo.
  std::string version;     // What its user calls an outside system's.

  static SystemSettings Of(const TextOptions& text);

  bool IsRaw() const {
    return text == TextOptions::Raw() && terms_hash.empty();
  }

  // "split, repair, protect", or "raw".
  std::string Name() const;

  // The same after the search's options. Empty for a system that is not ours.
  std::string Describe(const SearchOptions& search) const;

  // In a fixed order: the name, the version of the handling, the precision, and
  // the version of an outside system. Each is empty if it does not apply.
  std::array<std::string, 4> Parts() const;

  bool operator==(const SystemSettings&) const = default;
};

struct SystemCounts {
  std::string name;
  std::string model_hash;
  Counts counts;
  SystemSettings settings;
  bool from_report = false;  // Whether an earlier run measured it.

  // Against the baseline. Clear it when another system becomes that.
  std::vector<RegressedSentence> regressed;

  // Whether the two have one hash and the same settings.
  bool LooksLike(const SystemCounts& other) const;
};

// Some systems' counts on the same sentences.
struct Evaluation {
  Setup setup;
  std::vector<SystemCounts> systems;
  size_t baseline = 0;  // The system that the others are compared with.
  Gates gates;
};

// The place of `baseline`, which must be just one of `names`.
absl::StatusOr<size_t> FindBaseline(const std::string& baseline,
                                    absl::Span<const std::string> names);

struct NamedEvaluation {
  std::string name;  // For errors.
  Evaluation evaluation;
};

// Joins the shards of one job, each of which must be there once.
absl::StatusOr<Evaluation> MergeShards(std::vector<NamedEvaluation> shards);

}  // namespace tokendrop

#endif  // TOKENDROP_EVAL_EVALUATION_H_
