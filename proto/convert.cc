#include "proto/convert.h"

#include "absl/container/flat_hash_set.h"

namespace tokendrop {
namespace {

// Both kinds of request have these fields.
template <typename Message>
absl::Status ReadTextFields(const Message& message, bool& split,
                            TextOptions& text) {
  const auto is_on = [&message](bool is_set, bool value) {
    return !message.raw() && (!is_set || value);
  };
  split = is_on(message.has_split_sentences(), message.split_sentences());
  text.repair = is_on(message.has_repair(), message.repair());
  text.protect = is_on(message.has_protect(), message.protect());
  if (!message.markup().empty()) {
    TD_ASSIGN_OR_RETURN(text.markup, kMarkupNames.Parse(message.markup()));
  }
  for (const v1::Term& term : message.glossary())
    text.glossary.push_back({term.source(), term.target()});
  text.keep.assign(message.keep().begin(), message.keep().end());
  return absl::OkStatus();
}

template <typename Message>
void WriteTextFields(bool split, const TextOptions& text, Message& message) {
  message.set_split_sentences(split);
  message.set_repair(text.repair);
  message.set_protect(text.protect);
  message.set_markup(kMarkupNames.Name(text.markup));
  for (const Term& term : text.glossary) {
    v1::Term& entry = *message.add_glossary();
    entry.set_source(term.source);
    entry.set_target(term.target);
  }
  message.mutable_keep()->Assign(text.keep.begin(), text.keep.end());
}

using SpellingMessages = google::protobuf::RepeatedPtrField<v1::Spelling>;

absl::StatusOr<std::vector<Spelling>> ReadSpellings(
    const SpellingMessages& messages) {
  std::vector<Spelling> spellings;
  for (const v1::Spelling& entry : messages)
    spellings.push_back({entry.wrong(), entry.right()});
  TD_RETURN_IF_ERROR(CheckSpellings(spellings));
  return spellings;
}

void WriteSpellings(const WordList& list, SpellingMessages& messages) {
  for (const Spelling& spelling : list.spellings()) {
    v1::Spelling& entry = *messages.Add();
    entry.set_wrong(spelling.wrong);
    entry.set_right(spelling.right);
  }
}

v1::Interval ToProto(const Interval& interval) {
  v1::Interval message;
  message.set_low(interval.low);
  message.set_high(interval.high);
  return message;
}

v1::CellResult ToProto(const CellScores& scores) {
  v1::CellResult message;
  message.set_noise(kNoiseKindNames.Name(scores.cell.noise));
  message.set_rate(scores.cell.rate);
  message.set_replaced_fraction(scores.replaced_fraction);
  message.set_consistency(scores.consistency);
  if (scores.bleu) message.set_bleu(*scores.bleu);
  if (scores.bleu_stddev) message.set_bleu_stddev(*scores.bleu_stddev);
  if (scores.chrf) message.set_chrf(*scores.chrf);
  if (scores.robust) message.set_robust(*scores.robust);
  if (scores.bleu_interval) {
    *message.mutable_bleu_interval() = ToProto(*scores.bleu_interval);
  }
  if (scores.difference) {
    v1::Difference& difference = *message.mutable_difference();
    difference.set_bleu(scores.difference->bleu);
    *difference.mutable_interval() = ToProto(scores.difference->interval);
    *difference.mutable_adjusted_interval() =
        ToProto(scores.difference->adjusted_interval);
  }
  for (size_t kind = 0; scores.errors && kind < kErrorKinds; ++kind) {
    const Estimate& share = (*scores.errors)[kind];
    (*message.mutable_errors())[ErrorName(kind)] = share.mean;
    if (share.interval)
      (*message.mutable_error_intervals())[ErrorName(kind)] =
          ToProto(*share.interval);
  }
  return message;
}

v1::ErrorExample ToProto(const FaultExample& example,
                         const EvalOptions& options) {
  const Cell cell = options.CellOf(example.column);
  v1::ErrorExample message;
  message.set_kind(kFaultNames.Name(example.kind));
  message.set_sentence(example.index);
  message.set_noise(kNoiseKindNames.Name(cell.noise));
  message.set_rate(cell.rate);
  message.set_variant(static_cast<int32_t>(example.column % options.variants));
  message.set_input(example.exchange.input);
  message.set_output(example.exchange.output);
  message.set_text(example.text);
  return message;
}

v1::FragileSentence ToProto(const FragileSentence& sentence,
                            const EvalOptions& options) {
  const Cell cell = options.CellOf(sentence.column);
  v1::FragileSentence message;
  message.set_sentence(sentence.index);
  message.set_mean_chrf_loss(sentence.loss);
  message.set_noise(kNoiseKindNames.Name(cell.noise));
  message.set_rate(cell.rate);
  message.set_variant(static_cast<int32_t>(sentence.column % options.variants));
  message.set_clean_input(sentence.clean.input);
  message.set_noisy_input(sentence.noisy.input);
  message.set_clean_output(sentence.clean.output);
  message.set_noisy_output(sentence.noisy.output);
  return message;
}

}  // namespace

absl::StatusOr<SearchOptions> FromProto(const v1::TranslateOptions& message) {
  SearchOptions options;
  if (message.has_beam()) options.beam = message.beam();
  TD_RETURN_IF_ERROR(
      ReadTextFields(message, options.split_sentences, options.text));
  if (message.has_n_best()) options.n_best = message.n_best();
  if (message.has_length_penalty()) {
    options.length_penalty = message.length_penalty();
  }
  options.beam_margin = message.beam_margin();
  options.max_length = message.max_length();
  options.no_repeat_ngram = message.no_repeat_ngram();
  options.direction = {message.source_language(), message.target_language()};
  return options;
}

v1::TranslateOptions ToProto(const SearchOptions& options) {
  v1::TranslateOptions message;
  message.set_beam(options.beam);
  WriteTextFields(options.split_sentences, options.text, message);
  message.set_n_best(options.n_best);
  message.set_length_penalty(options.length_penalty);
  message.set_beam_margin(options.beam_margin);
  message.set_max_length(options.max_length);
  message.set_no_repeat_ngram(options.no_repeat_ngram);
  message.set_source_language(options.direction.source);
  message.set_target_language(options.direction.target);
  return message;
}

Translation FromProto(const v1::Translation& message) {
  Translation translation{.text = message.text(),
                          .score = message.score(),
                          .source_was_cut = message.source_was_cut()};
  for (const v1::Alternative& other : message.alternatives()) {
    translation.alternatives.push_back({other.text(), other.score()});
  }
  for (const v1::Warning& warning : message.warnings()) {
    // A newer server may know more kinds.
    if (const auto kind = kFaultNames.Parse(warning.kind()); kind.ok())
      translation.warnings.push_back({*kind, warning.text()});
  }
  if (message.finish_reason() == v1::FINISH_REASON_LENGTH_LIMIT) {
    translation.finish_reason = FinishReason::kLengthLimit;
  } else if (message.finish_reason() == v1::FINISH_REASON_EMPTY_SOURCE) {
    translation.finish_reason = FinishReason::kEmptySource;
  }
  return translation;
}

v1::Translation ToProto(const Translation& translation) {
  v1::Translation message;
  message.set_text(translation.text);
  message.set_score(translation.score);
  message.set_source_was_cut(translation.source_was_cut);
  for (const Alternative& other : translation.alternatives) {
    v1::Alternative& entry = *message.add_alternatives();
    entry.set_text(other.text);
    entry.set_score(other.score);
  }
  for (const Warning& warning : translation.warnings) {
    v1::Warning& entry = *message.add_warnings();
    entry.set_kind(kFaultNames.Name(warning.kind));
    entry.set_text(warning.text);
  }
  switch (translation.finish_reason) {
    case FinishReason::kEnd:
      message.set_finish_reason(v1::FINISH_REASON_END);
      break;
    case FinishReason::kLengthLimit:
      message.set_finish_reason(v1::FINISH_REASON_LENGTH_LIMIT);
      break;
    case FinishReason::kEmptySource:
      message.set_finish_reason(v1::FINISH_REASON_EMPTY_SOURCE);
      break;
  }
  return message;
}

absl::StatusOr<std::vector<Example>> ExamplesOf(
    const v1::NoisyEvalRequest& request) {
  if (request.examples().empty()) return Invalid("there are no examples");
  const int references = request.examples(0).references_size();
  std::vector<Example> examples;
  absl::flat_hash_set<int64_t> indices;
  for (const v1::Example& message : request.examples()) {
    const int64_t position = std::ssize(examples);
    const int64_t index = message.has_index() ? message.index() : position;
    if (index < 0 || !indices.insert(index).second) {
      return Invalid("examples[", position, "] has index ", index,
                     ", which is negative or already taken");
    }
    if (message.references_size() != references) {
      return Invalid("examples[", position, "] has ", message.references_size(),
                     " references but examples[0] has ", references);
    }
    if (message.has_noisy_source() != request.examples(0).has_noisy_source()) {
      return Invalid("of examples[0] and examples[", position,
                     "], only one has a noisy source");
    }
    examples.push_back({.index = index,
                        .source = message.source(),
                        .references = {message.references().begin(),
                                       message.references().end()}});
    if (message.has_noisy_source())
      examples.back().noisy_source = message.noisy_source();
  }
  return examples;
}

v1::Example ToProto(const Example& example) {
  v1::Example message;
  message.set_index(example.index);
  message.set_source(example.source);
  if (example.noisy_source) message.set_noisy_source(*example.noisy_source);
  message.mutable_references()->Assign(example.references.begin(),
                                       example.references.end());
  return message;
}

absl::StatusOr<EvalOptions> FromProto(const v1::NoisyEvalOptions& message,
                                      MetricTokenizer tokenizer,
                                      bool has_twins) {
  EvalOptions options{.bleu = {.tokenizer = tokenizer,
                               .lowercase = message.lowercase(),
                               .multi_bleu = message.multi_bleu()}};
  options.direction = {message.source_language(), message.target_language()};
  if (!message.noise().empty() || has_twins) options.noises.clear();
  for (const std::string& name : message.noise()) {
    TD_ASSIGN_OR_RETURN(options.noises.emplace_back(),
                        kNoiseKindNames.Parse(name));
  }
  if (has_twins) options.AddGivenNoise();
  if (!message.rates().empty()) {
    options.rates.assign(message.rates().begin(), message.rates().end());
  }
  if (message.has_variants()) options.variants = message.variants();
  if (message.has_seed()) options.seed = message.seed();
  if (message.has_beam()) options.beam = message.beam();
  if (message.has_fragile_sentences()) {
    options.fragile_sentences = message.fragile_sentences();
  }
  if (message.has_unit()) {
    TD_ASSIGN_OR_RETURN(options.unit, kNoiseUnitNames.Parse(message.unit()));
  }
  if (message.has_tokenize()) {
    TD_ASSIGN_OR_RETURN(options.bleu.tokenizer,
                        kMetricTokenizerNames.Parse(message.tokenize()));
  }
  TD_RETURN_IF_ERROR(
      ReadTextFields(message, options.split_sentences, options.text));
  TD_ASSIGN_OR_RETURN(auto misspellings, ReadSpellings(message.misspellings()));
  TD_ASSIGN_OR_RETURN(auto informal, ReadSpellings(message.informal()));
  options.SetLists(std::move(misspellings), std::move(informal));
  TD_RETURN_IF_ERROR(CheckNoiseSources(options, has_twins));
  TD_RETURN_IF_ERROR(Validate(options));
  return options;
}

v1::NoisyEvalOptions ToProto(const EvalOptions& options) {
  v1::NoisyEvalOptions message;
  for (const NoiseKind kind : options.noises) {
    message.add_noise(kNoiseKindNames.Name(kind));
  }
  message.mutable_rates()->Assign(options.rates.begin(), options.rates.end());
  message.set_variants(options.variants);
  message.set_seed(options.seed);
  message.set_unit(kNoiseUnitNames.Name(options.unit));
  message.set_beam(options.beam);
  message.set_tokenize(kMetricTokenizerNames.Name(options.bleu.tokenizer));
  message.set_lowercase(options.bleu.lowercase);
  message.set_multi_bleu(options.bleu.multi_bleu);
  message.set_fragile_sentences(options.fragile_sentences);
  WriteTextFields(options.split_sentences, options.text, message);
  if (options.lists != nullptr) {
    WriteSpellings(options.lists->misspellings,
                   *message.mutable_misspellings());
    WriteSpellings(options.lists->informal, *message.mutable_informal());
  }
  message.set_source_language(options.direction.source);
  message.set_target_language(options.direction.target);
  return message;
}

v1::Report ToProto(const Report& report) {
  v1::Report message;
  message.set_signature(report.setup.Signature());
  message.set_sentences(report.sentences);
  message.set_test_set_hash(report.setup.test_set_hash);
  message.mutable_warnings()->Assign(report.warnings.begin(),
                                     report.warnings.end());
  for (const SystemReport& system : report.systems) {
    v1::SystemReport& entry = *message.add_systems();
    entry.set_name(system.name);
    entry.set_model_hash(system.model_hash);
    entry.set_decoded(system.counts.decoded);
    entry.set_settings(system.settings.Describe(report.setup.options.beam));
    for (const FaultExample& example : system.examples)
      *entry.add_error_examples() = ToProto(example, report.setup.options);
    for (const CellScores& scores : system.results) {
      *entry.add_results() = ToProto(scores);
    }
    for (const FragileSentence& sentence : system.counts.fragile) {
      *entry.add_fragile_sentences() = ToProto(sentence, report.setup.options);
    }
  }
  return message;
}

}  // namespace tokendrop
