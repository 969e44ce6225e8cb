#include "server/list_models.h"

#include "base/unicode.h"

namespace tokendrop {
namespace {

void Describe(const Limits& limits, v1::Limits& message) {
  message.set_message_bytes(limits.message_mib.most << 20);
  message.set_texts(limits.texts.most);
  message.set_examples(limits.examples.most);
  message.set_variants(limits.variants.most);
  message.set_rates(limits.rates.most);
  message.set_beam(limits.beam.most);
  message.set_noisy_inputs(limits.noisy_inputs.most);
  message.set_references(limits.references.most);
  message.set_variant_bytes(limits.variant_mib.most << 20);
  message.set_terms(kMaxTerms);
}

void Describe(const NamedModel& entry, v1::ModelInfo& message) {
  const Model& model = *entry.model;
  message.set_name(entry.name);
  message.set_model_hash(model.hash);
  message.set_source_language(model.source_language);
  message.set_target_language(model.target_language);
  message.set_parameters(model.parameters);
  message.set_device(model.device.Name());
  message.set_max_source_length(model.config.max_source_length);
  message.set_precision(kPrecisionNames.Name(model.precision));
  const Tokenizer& vocabulary = *model.vocabularies.source;
  for (const TokenId id : vocabulary.language_tags())
    message.add_language_tags(vocabulary.Piece(id));
  for (const Prompt& prompt : model.prompts) {
    v1::Direction& direction = *message.add_directions();
    direction.set_source_language(prompt.direction.source);
    direction.set_target_language(prompt.direction.target);
  }
}

}  // namespace

v1::ListModelsResponse DescribeServer(const Backend& backend) {
  v1::ListModelsResponse response;
  for (const NamedModel& entry : backend.models->List())
    Describe(entry, *response.add_models());
  Describe(backend.limits, *response.mutable_limits());
  response.set_icu_version(IcuVersion());
  return response;
}

}  // namespace tokendrop
