#ifndef TOKENDROP_TRAIN_HARDEN_GREEDY_TRANSLATOR_H_
#define TOKENDROP_TRAIN_HARDEN_GREEDY_TRANSLATOR_H_

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "engine/local_translator.h"
#include "model/choose_device.h"
#include "model/transformer/weight_reader.h"

namespace tokendrop {

// How hardening translates: by greedy search, in one direction.
struct Decoding {
  Direction direction;
  Device device;
  int threads = 1;
};

class GreedyTranslator {
 public:
  // With `fastest`, a CPU takes int8 in place of fp32.
  static absl::StatusOr<GreedyTranslator> Create(const Checkpoint& checkpoint,
                                                 const Decoding& decoding,
                                                 bool fastest) {
    const bool on_cpu = decoding.device.is_cpu();
    TD_ASSIGN_OR_RETURN(
        const Precision precision,
        ChoosePrecision(on_cpu && fastest ? Precision::kInt8 : Precision::kAuto,
                        decoding.device));
    TD_ASSIGN_OR_RETURN(auto model, PrepareModel({checkpoint.info,
                                                  ReaderOf(checkpoint.weights)},
                                                 decoding.device, precision));
    return GreedyTranslator({std::move(model), on_cpu ? decoding.threads : 1},
                            decoding.direction);
  }

  // With `raw`, the model sees each text as it is; else as when it is served.
  absl::StatusOr<std::vector<Translation>> Translate(
      absl::Span<const std::string> texts, bool raw) {
    return translator_.Translate(
        texts,
        {.direction = direction_,
         .search = {.beam = 1},
         .text = raw ? TextOptions::Raw() : TextOptions()},
        {});
  }

 private:
  GreedyTranslator(LocalTranslator translator, Direction direction)
      : translator_(std::move(translator)), direction_(std::move(direction)) {}

  LocalTranslator translator_;
  Direction direction_;
};

}  // namespace tokendrop

#endif  // TOKENDROP_TRAIN_HARDEN_GREEDY_TRANSLATOR_H_
