#ifndef TOKENDROP_TRAIN_LEARNER_LOSS_OPTIONS_H_
#define TOKENDROP_TRAIN_LEARNER_LOSS_OPTIONS_H_

#include <cstdint>

#include "base/names.h"

namespace tokendrop {

// Which source tokens Token Drop takes. Each source loses as many either way.
enum class DropBy : uint8_t { kUniform, kImportance };
inline constexpr EnumNames<DropBy, 2> kDropByNames{"way to drop",
                                                   {"uniform", "importance"}};

// Cheng, Jiang and Macherey 2019. The shares are theirs for ZH-EN.
struct AdversaryOptions {
  bool on = false;
  double source_share = 0.25;  // Of each sentence's tokens, which it replaces.
  double target_share = 0.5;
};

struct LossOptions {
  // The share of each label's probability that is spread over the vocabulary.
  double label_smoothing = 0.1;

  // The weights of Replaced Token Detection and Dropped Token Prediction, alpha
  // and beta in Equation 6. At 0 a loss is not computed.
  double rtd_weight = 1;
  double dtp_weight = 1;

  double translation_weight = 1;  // Of the labels' cross-entropy.

  // For an adapter, whose teacher is the frozen model on the clean source: the
  // weight of the distance from its predictions.
  double prediction_weight = 0;

  // If it is positive, the batch passes through the model a second time, with
  // nothing corrupted. This weighs the distance between the two predictions.
  double consistency_weight = 0;

  DropBy drop_by = DropBy::kUniform;
  AdversaryOptions adversary;

  bool has_teacher() const { return prediction_weight > 0; }
};

}  // namespace tokendrop

#endif  // TOKENDROP_TRAIN_LEARNER_LOSS_OPTIONS_H_
