#include "client/eval_messages.h"

#include "proto/convert.h"

namespace tokendrop {
namespace {

void WriteSpellings(
    const WordList& list,
    google::protobuf::RepeatedPtrField<v1::Spelling>& messages) {
  for (const Spelling& spelling : list.spellings()) {
    v1::Spelling& entry = *messages.Add();
    entry.set_wrong(spelling.wrong);
    entry.set_right(spelling.right);
  }
}

}  // namespace

v1::Example ToProto(const Example& example) {
  v1::Example message;
  message.set_index(example.index);
  message.set_source(example.source);
  if (example.noisy_source) message.set_noisy_source(*example.noisy_source);
  message.mutable_references()->Assign(example.references.begin(),
                                       example.references.end());
  return message;
}

v1::NoisyEvalOptions ToProto(const EvalOptions& options) {
  v1::NoisyEvalOptions message;
  for (const NoiseKind kind : options.noises) {
    message.add_noise(kind.name);
  }
  message.mutable_rates()->Assign(options.rates.begin(), options.rates.end());
  message.set_variants(options.variants);
  message.set_seed(options.seed);
  message.set_unit(kNoiseUnitNames.Name(options.unit));
  message.set_tokenize(kMetricTokenizerNames.Name(options.bleu.tokenizer));
  message.set_lowercase(options.bleu.lowercase);
  message.set_multi_bleu(options.bleu.multi_bleu);
  message.set_fragile_sentences(options.fragile_sentences);
  WriteTranslateOptions(options.translate, message);
  if (options.lists != nullptr) {
    WriteSpellings(options.lists->misspellings,
                   *message.mutable_misspellings());
    WriteSpellings(options.lists->informal, *message.mutable_informal());
  }
  return message;
}

}  // namespace tokendrop
