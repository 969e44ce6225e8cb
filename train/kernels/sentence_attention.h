#ifndef TOKENDROP_TRAIN_KERNELS_SENTENCE_ATTENTION_H_
#define TOKENDROP_TRAIN_KERNELS_SENTENCE_ATTENTION_H_

#include "model/backends/aten/aten_kernels.h"

namespace tokendrop {

// As AtenKernels::Plan, for fp32 on a CPU: one sentence at a time, without
// padding. `plan` must come from AttentionPlan::Between.
AtenKernels::Attention SentenceWiseAttention(const ModelConfig& config,
                                             const AttentionPlan& plan,
                                             const AtenKernels::Bias& bias);

}  // namespace tokendrop

#endif  // TOKENDROP_TRAIN_KERNELS_SENTENCE_ATTENTION_H_
