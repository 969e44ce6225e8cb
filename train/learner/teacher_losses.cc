#include "train/learner/teacher_losses.h"

#include <ATen/ops/kl_div.h>
#include <ATen/ops/linear.h>

#include <vector>

#include "train/data/twins.h"

namespace tokendrop {

at::Tensor PredictionLoss(const TrainedLayer& output, const at::Tensor& student,
                          const at::Tensor& teacher,
                          absl::Span<const TokenId> shortlist) {
  const at::Tensor ids = IndexTensor(shortlist, student.device());
  const at::Tensor weight = output.weight.index_select(0, ids);
  const at::Tensor bias = output.bias.index_select(0, ids);
  const auto predict = [&](const at::Tensor& x) {
    return at::linear(x, weight, bias).log_softmax(1, at::kFloat);
  };
  return at::kl_div(predict(student), predict(teacher), at::Reduction::Sum,
                    /*log_target=*/true);
}

at::Tensor StateLoss(const at::Tensor& student, const at::Tensor& teacher,
                     const TrainingBatch& batch) {
  std::vector<int32_t> rows;
  std::vector<int32_t> twin_rows;
  const std::vector<int32_t>& offsets = batch.sources.offsets;
  for (int pair = 0; pair < batch.sources.size(); ++pair) {
    for (int32_t row = offsets[pair]; row < offsets[pair + 1]; ++row) {
      if (batch.twins[row] == kNoTwin) continue;
      rows.push_back(row);
      twin_rows.push_back(batch.clean_sources.offsets[pair] + batch.twins[row]);
    }
  }
  const std::vector<at::Tensor> sent =
      IndexTensors({rows, twin_rows}, student.device());
  const at::Tensor goal = teacher.index_select(0, sent[1]).to(at::kFloat);
  const at::Tensor error = student.index_select(0, sent[0]).sub(goal);
  return error.square().sum(1).div(goal.square().sum(1)).sum();
}

}  // namespace tokendrop
