#ifndef TOKENDROP_TRAIN_RUN_DECODING_H_
#define TOKENDROP_TRAIN_RUN_DECODING_H_

#include <memory>
#include <string>
#include <utility>

#include "engine/engine.h"
#include "model/choose_device.h"
#include "model/model.h"
#include "model/transformer/weight_reader.h"

namespace tokendrop {

// How the trainer translates: by greedy search, in one direction.
struct Decoding {
  Direction direction;
  Device device;
  int threads = 1;

  std::unique_ptr<Engine> EngineOf(std::shared_ptr<const Model> model) const {
    return Engine::FromModel("model", std::move(model),
                             {.threads = device.is_cpu() ? threads : 1});
  }

  // With `fastest`, a CPU takes int8 in place of fp32.
  absl::StatusOr<std::unique_ptr<Engine>> Open(const Checkpoint& checkpoint,
                                               bool fastest = false) const {
    TD_ASSIGN_OR_RETURN(
        const Precision precision,
        ChoosePrecision(
            device.is_cpu() && fastest ? Precision::kInt8 : Precision::kAuto,
            device));
    TD_ASSIGN_OR_RETURN(auto model, PrepareModel({checkpoint.info,
                                                  ReaderOf(checkpoint.weights)},
                                                 device, precision));
    return EngineOf(std::move(model));
  }

  // A model that is only read, in the fastest precision.
  absl::StatusOr<std::unique_ptr<Engine>> OpenFolder(
      const std::string& folder) const {
    return Engine::Open(
        {{.folder = folder}},
        {.device = device.Name(),
         .precision = device.is_cpu() ? Precision::kInt8 : Precision::kAuto,
         .threads = device.is_cpu() ? threads : 1,
         .direction = direction,
         .one_direction = true});
  }

  TranslateOptions Greedy(TextOptions text = {}) const {
    return {direction, {.beam = 1}, std::move(text)};
  }
};

}  // namespace tokendrop

#endif  // TOKENDROP_TRAIN_RUN_DECODING_H_
