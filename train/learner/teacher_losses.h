#ifndef TOKENDROP_TRAIN_LEARNER_TEACHER_LOSSES_H_
#define TOKENDROP_TRAIN_LEARNER_TEACHER_LOSSES_H_

#include <ATen/core/Tensor.h>

#include "train/data/token_drop.h"
#include "train/kernels/trained_weights.h"

// How far a model that reads noisy text is from its teacher, who reads the
// clean text. Shapes: S source tokens, T target tokens, D width.
namespace tokendrop {

// The Kullback-Leibler divergence of the student's predictions from the
// teacher's, both over `shortlist`, summed over the decoders' outputs [T, D].
at::Tensor PredictionLoss(const TrainedLayer& output, const at::Tensor& student,
                          const at::Tensor& teacher,
                          absl::Span<const TokenId> shortlist);

// The squared distance of each of the encoder's outputs [S, D] from that of its
// twin in the teacher's, as a share of the twin's squared length, summed.
at::Tensor StateLoss(const at::Tensor& student, const at::Tensor& teacher,
                     const TrainingBatch& batch);

}  // namespace tokendrop

#endif  // TOKENDROP_TRAIN_LEARNER_TEACHER_LOSSES_H_
