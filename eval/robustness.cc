#include "eval/robustness.h"

#include <algorithm>
#include <functional>
#include <map>
#include <numeric>
#include <string_view>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "base/unicode.h"
#include "text/faults.h"

namespace tokendrop {
namespace {

// Disjoint sets of at most `limit` sentences, each named by its first.
class Groups {
 public:
  Groups(size_t count, size_t limit)
      : parents_(count), sizes_(count, 1), limit_(limit) {
    std::iota(parents_.begin(), parents_.end(), 0);
  }

  size_t Find(size_t i) {
    while (parents_[i] != i) i = parents_[i] = parents_[parents_[i]];
    return i;
  }

  bool Join(size_t a, size_t b) {
    a = Find(a);
    b = Find(b);
    if (a == b) return true;
    if (sizes_[a] + sizes_[b] > limit_) return false;
    if (a > b) std::swap(a, b);
    parents_[b] = a;
    sizes_[a] += sizes_[b];
    return true;
  }

 private:
  std::vector<size_t> parents_;
  std::vector<size_t> sizes_;
  size_t limit_;
};

// The distinct inputs of a chunk.
class Inputs {
 public:
  uint32_t Add(std::string text) {
    const auto [entry, is_new] = numbers_.try_emplace(text, texts_.size());
    if (is_new) texts_.push_back(std::move(text));
    return entry->second;
  }

  const std::vector<std::string>& texts() const { return texts_; }

 private:
  absl::flat_hash_map<std::string, uint32_t> numbers_;
  std::vector<std::string> texts_;
};

// A sentence whose variants are known as numbers of Inputs.
struct Pending {
  SentenceCounts counts;
  uint32_t clean_input = 0;
  std::vector<uint32_t> inputs;  // For each column.
};

NoisyText MakeVariant(const TextUnits& clean, const Example& example,
                      const EvalOptions& options, const Cell& cell,
                      size_t variant) {
  NoiseSources sources{.lists = options.lists.get(),
                       .markup = options.translate.text.markup};
  if (example.noisy_source) sources.twin = *example.noisy_source;
  return AddNoise(clean, cell.noise, cell.rate,
                  {.seed = options.seed,
                   .sentence = static_cast<uint64_t>(example.index),
                   .variant = variant},
                  sources);
}

// Calls `take(column, variant)` for each column in order.
template <typename Take>
absl::Status MakeVariants(const TextUnits& clean, const Example& example,
                          const EvalOptions& options, const CallContext& call,
                          Take take) {
  size_t column = 0;
  for (const Cell& cell : options.Cells()) {
    for (int variant = 0; variant < options.variants; ++variant) {
      TD_RETURN_IF_ERROR(call.Check());
      take(column++, MakeVariant(clean, example, options, cell, variant));
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<Pending> Prepare(const Example& example,
                                const Segmenter& segmenter,
                                const EvalOptions& options,
                                const CallContext& call, Inputs& inputs) {
  const TextUnits clean = segmenter(example.source);
  Pending pending{
      .counts = {.index = example.index,
                 .units = static_cast<uint32_t>(clean.units.size())},
      .clean_input = inputs.Add(clean.text)};
  pending.counts.changed_units.resize(options.Columns() / options.variants);
  TD_RETURN_IF_ERROR(MakeVariants(
      clean, example, options, call, [&](size_t column, NoisyText variant) {
        pending.counts.changed_units[column / options.variants] +=
            variant.changed_units;
        pending.inputs.push_back(inputs.Add(std::move(variant.text)));
      }));
  return pending;
}

// Fills in the faults of each column, and gives the first example of each kind.
std::vector<FaultExample> CountFaults(const std::vector<std::string>& inputs,
                                      const std::vector<Translation>& outputs,
                                      Pending& pending) {
  SentenceCounts& counts = pending.counts;
  counts.source_hash = StableHash(Lowercase(inputs[pending.clean_input]));
  absl::flat_hash_map<uint32_t, uint8_t> faults_of;
  std::vector<FaultExample> examples;
  for (const uint32_t input : pending.inputs) {
    const auto [entry, is_new] = faults_of.try_emplace(input);
    for (Warning& warning : is_new
                                ? FindFaults(inputs[input], outputs[input].text)
                                : std::vector<Warning>()) {
      entry->second |= 1U << static_cast<unsigned>(warning.kind);
      if (std::ranges::count(examples, warning.kind, &FaultExample::kind) > 0)
        continue;
      examples.push_back({.kind = warning.kind,
                          .index = counts.index,
                          .column = static_cast<uint32_t>(counts.faults.size()),
                          .exchange = {inputs[input], outputs[input].text},
                          .text = std::move(warning.text)});
    }
    counts.faults.push_back(entry->second);
  }
  // Only the whole run can tell whether this one has collapsed.
  const uint32_t first = pending.inputs[0];
  examples.push_back({.kind = Fault::kCollapsed,
                      .index = counts.index,
                      .exchange = {inputs[first], outputs[first].text}});
  return examples;
}

absl::Status CountOutputs(const Example& example,
                          const std::vector<Translation>& outputs,
                          const BleuOptions& options, const CallContext& call,
                          Pending& pending) {
  const std::vector<std::string> clean = {outputs[pending.clean_input].text};
  const BleuReferences bleu(example.references, options);
  const BleuReferences clean_bleu(clean, options);
  const ChrfReferences chrf(
      example.references.empty() ? clean : example.references,
      options.lowercase);
  SentenceCounts& counts = pending.counts;
  absl::flat_hash_map<std::string_view, uint32_t> seen;
  const auto number_of = [&](std::string_view text) {
    const auto [entry, is_new] = seen.try_emplace(text, counts.outputs.size());
    if (is_new) {
      counts.outputs.push_back(OutputCounts::From(
          bleu.Count(text), chrf.Count(text), clean_bleu.Count(text)));
      counts.output_hashes.push_back(StableHash(text));
    }
    return entry->second;
  };
  number_of(clean[0]);
  counts.choices.reserve(pending.inputs.size());
  for (const uint32_t input : pending.inputs) {
    TD_RETURN_IF_ERROR(call.Check());
    counts.choices.push_back(number_of(outputs[input].text));
  }
  counts.outputs.shrink_to_fit();
  return absl::OkStatus();
}

// Fills in all but the texts.
FragileSentence MeasureFragility(const SentenceCounts& counts,
                                 const EvalOptions& options) {
  std::vector<double> scores;
  scores.reserve(counts.outputs.size());
  for (const OutputCounts& output : counts.outputs) {
    scores.push_back(Chrf(output.ToChrf()));
  }
  const std::vector<Cell> cells = options.Cells();
  FragileSentence result{.index = counts.index};
  double worst = 0;
  int noisy_columns = 0;
  for (uint32_t column = 0; column < counts.choices.size(); ++column) {
    if (cells[column / options.variants].rate == 0) continue;
    const double loss = scores[0] - scores[counts.choices[column]];
    result.loss += loss;
    ++noisy_columns;
    if (loss > worst) {
      worst = loss;
      result.column = column;
    }
  }
  result.loss /= std::max(noisy_columns, 1);
  return result;
}

}  // namespace

uint64_t StableHash(std::string_view text) {
  uint64_t hash = 0xcbf29ce484222325;
  for (const char c : text)
    hash = (hash ^ static_cast<uint8_t>(c)) * 0x100000001b3;
  return hash;
}

size_t SentencesFor(size_t inputs, const EvalOptions& options) {
  return std::max<size_t>(1, inputs / options.Columns());
}

absl::Status CheckVariantBytes(absl::Span<const Example> examples,
                               const EvalOptions& options,
                               std::optional<int64_t> of_server) {
  const int64_t most = of_server.value_or(int64_t{512} << 20);
  for (const Example& example : examples) {
    const int64_t bytes = VariantBytes(example, options);
    if (bytes <= most) continue;
    return Invalid("line ", example.index + 1, " has ", example.source.size(),
                   " bytes, so its ", options.Columns(),
                   " noisy inputs would take ", (bytes >> 20) + 1,
                   " MiB, and the limit is ", most >> 20,
                   of_server ? " (a server's --max-variant-mib)" : "",
                   "; split the line, or use fewer variants");
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<Chunk>> PlanChunks(
    absl::Span<const Example> examples, const EvalOptions& options,
    const Segmenter& segmenter, const ChunkSizes& sizes,
    const CallContext& call) {
  const size_t size = sizes.sentences;
  Groups groups(examples.size(), std::max<size_t>(64, 4 * size));
  absl::flat_hash_map<size_t, uint32_t> owners;  // By the hash of an input.
  for (uint32_t i = 0; examples.size() > size && i < examples.size(); ++i) {
    const auto join = [&](size_t, const NoisyText& input) {
      if (owners.size() >= sizes.remembered) owners.clear();
      const size_t hash = std::hash<std::string>()(input.text);
      uint32_t& owner = owners.try_emplace(hash, i).first->second;
      if (!groups.Join(owner, i)) owner = i;
    };
    const TextUnits clean = segmenter(examples[i].source);
    TD_RETURN_IF_ERROR(MakeVariants(clean, examples[i], options, call, join));
    join(0, {.text = clean.text});
  }
  std::map<size_t, std::vector<size_t>> members;
  for (size_t i = 0; i < examples.size(); ++i) {
    members[groups.Find(i)].push_back(i);
  }
  std::vector<Chunk> chunks;
  int64_t bytes = 0;
  for (const auto& [first, group] : members) {
    for (const size_t i : group) {
      const int64_t more = VariantBytes(examples[i], options);
      if (chunks.empty() || (i == first && chunks.back().size() >= size) ||
          more > sizes.bytes - bytes) {
        chunks.emplace_back();
        bytes = 0;
      }
      chunks.back().push_back(examples[i]);
      bytes += more;
    }
  }
  return chunks;
}

std::string NoisyInput(const Example& example, const EvalOptions& options,
                       size_t column) {
  return MakeVariant(WordUnits(example.source), example, options,
                     options.CellOf(column), column % options.variants)
      .text;
}

absl::StatusOr<std::vector<std::string>> DistinctInputs(
    const Chunk& chunk, const EvalOptions& options, const CallContext& call) {
  Inputs inputs;
  for (const Example& example : chunk)
    TD_RETURN_IF_ERROR(
        Prepare(example, WordUnits, options, call, inputs).status());
  return inputs.texts();
}

absl::StatusOr<Counts> CountChunk(const Subject& subject, const Chunk& chunk,
                                  const EvalOptions& options, bool keep_texts,
                                  const CallContext& call) {
  Inputs inputs;
  std::vector<Pending> sentences;
  for (const Example& example : chunk) {
    TD_ASSIGN_OR_RETURN(
        sentences.emplace_back(),
        Prepare(example, subject.segmenter, options, call, inputs));
  }
  TD_ASSIGN_OR_RETURN(
      const std::vector<Translation> outputs,
      subject.translator->Translate(inputs.texts(), options.translate, call));
  const auto exchange = [&](uint32_t input) {
    return Exchange{inputs.texts()[input], outputs[input].text};
  };

  Counts counts{.decoded = std::ssize(outputs)};
  for (size_t i = 0; i < chunk.size(); ++i) {
    Pending& pending = sentences[i];
    TD_RETURN_IF_ERROR(
        CountOutputs(chunk[i], outputs, options.bleu, call, pending));
    counts.Add({.faulty = CountFaults(inputs.texts(), outputs, pending)},
               options.fragile_sentences);
    counts.in_clean_outputs.Add(outputs[pending.clean_input].text);
    for (const std::string& text : chunk[i].references) {
      counts.in_references.Add(text);
    }
    FragileSentence fragile = MeasureFragility(pending.counts, options);
    if (fragile.loss > 0) {
      fragile.clean = exchange(pending.clean_input);
      fragile.noisy = exchange(pending.inputs[fragile.column]);
      counts.Add({.fragile = {std::move(fragile)}}, options.fragile_sentences);
    }
    if (keep_texts) {
      std::ranges::transform(
          pending.inputs, std::back_inserter(pending.counts.texts), exchange);
    }
    counts.sentences.push_back(std::move(pending.counts));
  }
  return counts;
}

}  // namespace tokendrop
