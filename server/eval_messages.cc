#include "server/eval_messages.h"

#include "proto/convert.h"

namespace tokendrop {
namespace {

absl::StatusOr<WordList> ReadSpellings(
    const google::protobuf::RepeatedPtrField<v1::Spelling>& messages) {
  std::vector<Spelling> spellings;
  for (const v1::Spelling& entry : messages)
    spellings.push_back({entry.wrong(), entry.right()});
  return WordList::Create(std::move(spellings));
}

v1::Interval ToProto(const Interval& interval) {
  v1::Interval message;
  message.set_low(interval.low);
  message.set_high(interval.high);
  return message;
}

v1::CellResult ToProto(const CellScores& scores) {
  v1::CellResult message;
  message.set_noise(scores.cell.noise.name);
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
    *difference.mutable_adjusted_interval() = difference.interval();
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
  message.set_noise(cell.noise.name);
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
  message.set_noise(cell.noise.name);
  message.set_rate(cell.rate);
  message.set_variant(static_cast<int32_t>(sentence.column % options.variants));
  message.set_clean_input(sentence.clean.input);
  message.set_noisy_input(sentence.noisy.input);
  message.set_clean_output(sentence.clean.output);
  message.set_noisy_output(sentence.noisy.output);
  return message;
}

v1::Verdict ToProto(const Verdict& verdict) {
  v1::Verdict message;
  message.set_result(kGateResultNames.Name(verdict.result));
  message.set_baseline(verdict.baseline);
  message.mutable_notes()->Assign(verdict.notes.begin(), verdict.notes.end());
  message.set_reason(verdict.reason);
  for (const Judgement& one : verdict.gates) {
    v1::GateCheck& check = *message.add_gates();
    check.set_flag(FlagOf(one.gate));
    check.set_system(one.system);
    check.set_noise(one.cell.noise.name);
    check.set_rate(one.cell.rate);
    check.set_result(kGateResultNames.Name(one.result));
    check.set_reason(one.reason);
    if (one.sentences_needed > 0)
      check.set_sentences_needed(one.sentences_needed);
  }
  return message;
}

}  // namespace

absl::StatusOr<std::vector<Example>> ExamplesOf(
    const v1::NoisyEvalRequest& request) {
  std::vector<Example> examples;
  for (const v1::Example& message : request.examples()) {
    const int64_t index =
        message.has_index() ? message.index() : std::ssize(examples);
    examples.push_back({.index = index,
                        .source = message.source(),
                        .references = {message.references().begin(),
                                       message.references().end()}});
    if (message.has_noisy_source())
      examples.back().noisy_source = message.noisy_source();
  }
  TD_RETURN_IF_ERROR(CheckExamples(examples));
  return examples;
}

absl::StatusOr<EvalOptions> FromProto(const v1::NoisyEvalOptions& message,
                                      bool has_twins) {
  EvalOptions options{.bleu = {.lowercase = message.lowercase(),
                               .multi_bleu = message.multi_bleu()}};
  if (!message.noise().empty() || has_twins) options.noises.clear();
  for (const std::string& name : message.noise()) {
    TD_ASSIGN_OR_RETURN(options.noises.emplace_back(), NoiseKind::Parse(name));
  }
  if (has_twins) options.AddGivenNoise();
  options.rates.assign(message.rates().begin(), message.rates().end());
  if (message.has_variants()) options.variants = message.variants();
  if (message.has_seed()) options.seed = message.seed();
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
  TD_ASSIGN_OR_RETURN(options.translate, ReadTranslateOptions(message));
  TD_ASSIGN_OR_RETURN(auto misspellings, ReadSpellings(message.misspellings()));
  TD_ASSIGN_OR_RETURN(auto informal, ReadSpellings(message.informal()));
  options.SetLists({std::move(misspellings), std::move(informal)});
  TD_RETURN_IF_ERROR(CheckNoiseSources(options, has_twins));
  TD_RETURN_IF_ERROR(Validate(options));
  return Settled(std::move(options));
}

Gates GatesOf(const v1::NoisyEvalOptions& message) {
  const google::protobuf::Reflection& reader = *message.GetReflection();
  Gates gates;
  Gates::ForEachField([&](auto gate, const Field& field) {
    // A server runs no other metric, and so has no field for its gate.
    const auto* given = message.GetDescriptor()->FindFieldByName(field.name);
    if (given != nullptr && reader.HasField(message, given))
      gates.*gate = reader.GetDouble(message, given);
  });
  return gates;
}

v1::Report ToProto(const Report& report) {
  v1::Report message;
  if (report.verdict) *message.mutable_verdict() = ToProto(*report.verdict);
  message.set_signature(report.setup.Signature());
  message.set_sentences(report.sentences);
  message.set_test_set_hash(report.setup.test_set_hash);
  message.mutable_warnings()->Assign(report.warnings.begin(),
                                     report.warnings.end());
  for (const SystemReport& system : report.systems) {
    v1::SystemReport& entry = *message.add_systems();
    entry.set_name(system.name);
    entry.set_model_hash(system.model_hash);
    entry.set_precision(system.settings.precision);
    entry.set_text_version(system.settings.text_version);
    entry.set_decoded(system.counts.decoded);
    entry.set_settings(
        system.settings.Describe(report.setup.options.translate.search));
    for (const FaultExample& example : system.examples)
      *entry.add_error_examples() = ToProto(example, report.setup.options);
    for (const CellScores& scores : system.results) {
      *entry.add_results() = ToProto(scores);
    }
    for (const FragileSentence& sentence : system.counts.fragile) {
      *entry.add_fragile_sentences() = ToProto(sentence, report.setup.options);
    }
    for (const RegressedSentence& sentence : system.regressed) {
      v1::FragileSentence& worse = *entry.add_regressed_sentences();
      worse = ToProto(sentence, report.setup.options);
      if (sentence.baseline_output)
        worse.set_baseline_output(*sentence.baseline_output);
      worse.set_reference(sentence.reference);
    }
  }
  return message;
}

}  // namespace tokendrop
