#include "model/model.h"

#include <utility>

#include "core/status.h"

namespace tokendrop {

absl::StatusOr<std::shared_ptr<const Model>> PrepareModel(Checkpoint checkpoint,
                                                          Device device) {
  Model model{.config = checkpoint.config,
              .source_language = checkpoint.source_language,
              .target_language = checkpoint.target_language,
              .hash = HashOf(checkpoint),
              .vocabularies = checkpoint.vocabularies,
              .device = device};
  for (const auto& [name, tensor] : checkpoint.weights) {
    model.parameters += std::ssize(tensor.values);
  }
  TD_ASSIGN_OR_RETURN(
      model.new_decoder,
      PrepareDecoders(model.config, std::move(checkpoint.weights), device));
  return std::make_shared<const Model>(std::move(model));
}

}  // namespace tokendrop
