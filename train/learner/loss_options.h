#ifndef TOKENDROP_TRAIN_LEARNER_LOSS_OPTIONS_H_
#define TOKENDROP_TRAIN_LEARNER_LOSS_OPTIONS_H_

namespace tokendrop {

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

  bool has_teacher() const { return prediction_weight > 0; }
};

}  // namespace tokendrop

#endif  // TOKENDROP_TRAIN_LEARNER_LOSS_OPTIONS_H_
