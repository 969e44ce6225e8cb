#include "eval/robustness.h"

#include <algorithm>
#include <functional>
#include <map>
#include <numeric>
#include <string_view>
#include <utility>

#include "absl/container/flat_hash_map.h"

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

Pending Prepare(const Example& example, const Segmenter& segmenter,
                const EvalOptions& options, Inputs& inputs) {
  const TextUnits clean = segmenter(example.source);
  Pending pending{
      .counts = {.index = example.index,
                 .units = static_cast<uint32_t>(clean.units.size())},
      .clean_input = inputs.Add(clean.text)};
  pending.counts.changed_units.resize(options.Columns() / options.variants);
  for (NoisyText& variant : MakeVariants(clean, example.index, options)) {
    const size_t cell = pending.inputs.size() / options.variants;
    pending.counts.changed_units[cell] += variant.changed_units;
    pending.inputs.push_back(inputs.Add(std::move(variant.text)));
  }
  return pending;
}

void CountOutputs(const Example& example,
                  const std::vector<Translation>& outputs,
                  const BleuOptions& options, Pending& pending) {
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
    }
    return entry->second;
  };
  number_of(clean[0]);
  counts.choices.reserve(pending.inputs.size());
  for (const uint32_t input : pending.inputs) {
    counts.choices.push_back(number_of(outputs[input].text));
  }
  counts.outputs.shrink_to_fit();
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

size_t SentencesFor(size_t inputs, const EvalOptions& options) {
  return std::max<size_t>(1, inputs / options.Columns());
}

absl::StatusOr<std::vector<Chunk>> PlanChunks(
    absl::Span<const Example> examples, const EvalOptions& options,
    const Segmenter& segmenter, size_t size, const CallContext& call) {
  if (examples.size() <= size) {
    return std::vector<Chunk>{Chunk(examples.begin(), examples.end())};
  }
  Groups groups(examples.size(), std::max<size_t>(64, 4 * size));
  absl::flat_hash_map<size_t, uint32_t> owners;  // By the hash of an input.
  for (uint32_t i = 0; i < examples.size(); ++i) {
    TD_RETURN_IF_ERROR(call.Check());
    const TextUnits clean = segmenter(examples[i].source);
    std::vector<NoisyText> inputs =
        MakeVariants(clean, examples[i].index, options);
    inputs.push_back({.text = clean.text});
    for (const NoisyText& input : inputs) {
      const size_t hash = std::hash<std::string>()(input.text);
      uint32_t& owner = owners.try_emplace(hash, i).first->second;
      if (!groups.Join(owner, i)) owner = i;
    }
  }
  std::map<size_t, std::vector<size_t>> members;
  for (size_t i = 0; i < examples.size(); ++i) {
    members[groups.Find(i)].push_back(i);
  }
  std::vector<Chunk> chunks;
  for (const auto& [first, group] : members) {
    if (chunks.empty() || chunks.back().size() >= size) chunks.emplace_back();
    for (const size_t i : group) chunks.back().push_back(examples[i]);
  }
  return chunks;
}

absl::StatusOr<Counts> CountChunk(const Subject& subject, const Chunk& chunk,
                                  const EvalOptions& options, bool keep_texts,
                                  const CallContext& call) {
  Inputs inputs;
  std::vector<Pending> sentences;
  for (const Example& example : chunk) {
    TD_RETURN_IF_ERROR(call.Check());
    sentences.push_back(Prepare(example, subject.segmenter, options, inputs));
  }
  TD_ASSIGN_OR_RETURN(
      const std::vector<Translation> outputs,
      subject.translator->Translate(inputs.texts(),
                                    {.beam = options.beam,
                                     .split_sentences = false,
                                     .direction = options.direction},
                                    call));
  const auto exchange = [&](uint32_t input) {
    return Exchange{inputs.texts()[input], outputs[input].text};
  };

  Counts counts{.decoded = std::ssize(outputs)};
  for (size_t i = 0; i < chunk.size(); ++i) {
    TD_RETURN_IF_ERROR(call.Check());
    Pending& pending = sentences[i];
    CountOutputs(chunk[i], outputs, options.bleu, pending);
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
