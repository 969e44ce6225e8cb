#include "train/learner.h"

#include <ATen/Context.h>
#include <ATen/ops/_foreach_mul.h>
#include <ATen/ops/_foreach_norm.h>
#include <ATen/ops/_fused_adam.h>
#include <ATen/ops/stack.h>
#include <c10/core/GradMode.h>

#include <cmath>

#include "model/tensors.h"
#include "train/objectives.h"

namespace tokendrop {
namespace {

constexpr double kBeta1 = 0.9;
constexpr double kBeta2 = 0.98;
constexpr double kEpsilon = 1e-8;

HostTensors AllToHost(const Tensors& tensors) {
  HostTensors result;
  for (const auto& [name, tensor] : tensors) result[name] = ToHost(tensor);
  return result;
}

// Tiny gradients and moments would otherwise slow a CPU severalfold.
class FlushDenormals {
 public:
  FlushDenormals() { at::Context::setFlushDenormal(true); }
  FlushDenormals(const FlushDenormals&) = delete;
  FlushDenormals& operator=(const FlushDenormals&) = delete;
  ~FlushDenormals() { at::Context::setFlushDenormal(false); }
};

class TorchLearner final : public Learner {
 public:
  TorchLearner(const ModelConfig& config, const LearnerState& state,
               const LearnerOptions& options, c10::Device device)
      : config_(config),
        options_(options),
        weights_(ToDevice(state.weights, device)),
        first_moments_(ToDevice(state.first_moments, device)),
        second_moments_(ToDevice(state.second_moments, device)),
        updates_(state.updates) {
    for (const auto& [name, weight] : weights_) weight.set_requires_grad(true);
  }

  absl::StatusOr<StepResult> Step(const TrainingBatch& batch,
                                  double learning_rate,
                                  uint64_t seed) override {
    return CatchTorch([&]() -> absl::StatusOr<StepResult> {
      const FlushDenormals flush;
      at::manual_seed(seed);
      for (const auto& [name, weight] : weights_) weight.mutable_grad().reset();
      const Losses losses = ComputeLosses(config_, weights_, batch,
                                          options_.loss, options_.dropout);
      losses.total.backward();
      return Update(losses, learning_rate);
    });
  }

  absl::StatusOr<double> CrossEntropy(const TrainingBatch& batch) override {
    return CatchTorch([&]() -> absl::StatusOr<double> {
      const c10::NoGradGuard no_gradients;
      const LossOptions plain{
          .label_smoothing = 0, .rtd_weight = 0, .dtp_weight = 0};
      return ComputeLosses(config_, weights_, batch, plain, /*dropout=*/0)
          .translation.item<double>();
    });
  }

  absl::StatusOr<LearnerState> State() const override {
    return CatchTorch([&]() -> absl::StatusOr<LearnerState> {
      return LearnerState{.weights = AllToHost(weights_),
                          .first_moments = AllToHost(first_moments_),
                          .second_moments = AllToHost(second_moments_),
                          .updates = updates_};
    });
  }

 private:
  StepResult Update(const Losses& losses, double learning_rate) {
    const c10::NoGradGuard no_gradients;
    std::vector<at::Tensor> weights;
    std::vector<at::Tensor> gradients;
    std::vector<at::Tensor> first;
    std::vector<at::Tensor> second;
    for (const auto& [name, weight] : weights_) {
      if (!weight.grad().defined()) continue;
      weights.push_back(weight);
      gradients.push_back(weight.grad());
      first.push_back(first_moments_.at(name));
      second.push_back(second_moments_.at(name));
    }
    const at::Tensor norm = at::stack(at::_foreach_norm(gradients)).norm();
    const std::vector<float> values =
        ToHost(at::stack({losses.total, losses.translation, losses.rtd,
                          losses.dtp, norm}))
            .values;
    const StepResult result{
        .loss = values[0],
        .translation_loss = values[1],
        .rtd_loss = values[2],
        .dtp_loss = values[3],
        .gradient_norm = values[4],
        .skipped = !std::isfinite(values[0]) || !std::isfinite(values[4])};
    if (result.skipped) return result;

    if (options_.clip_norm > 0 && result.gradient_norm > options_.clip_norm) {
      at::_foreach_mul_(gradients, options_.clip_norm / result.gradient_norm);
    }
    const std::vector<at::Tensor> steps(weights.size(),
                                        norm.new_full({}, ++updates_));
    at::_fused_adam_(weights, gradients, first, second, {}, steps,
                     learning_rate, kBeta1, kBeta2, /*weight_decay=*/0,
                     kEpsilon, /*amsgrad=*/false, /*maximize=*/false);
    return result;
  }

  ModelConfig config_;
  LearnerOptions options_;
  Tensors weights_;
  Tensors first_moments_;
  Tensors second_moments_;
  int64_t updates_;
};

}  // namespace

std::vector<TensorSpec> TrainedTensorTable(const ModelConfig& config) {
  std::vector<TensorSpec> table = TensorTable(config);
  table.push_back({kRtdWeight, {1, config.width}, Initializer::kXavier});
  table.push_back({kRtdBias, {1}});
  return table;
}

LearnerState InitialState(const ModelConfig& config, uint64_t seed) {
  std::vector<TensorSpec> table = TrainedTensorTable(config);
  LearnerState state{.weights = InitialTensors(table, seed)};
  for (TensorSpec& spec : table) spec.initializer = Initializer::kZeros;
  state.first_moments = state.second_moments = InitialTensors(table, seed);
  return state;
}

absl::StatusOr<std::unique_ptr<Learner>> Learner::Create(
    const ModelConfig& config, const LearnerState& state,
    const LearnerOptions& options, Device device) {
  return CatchTorch([&]() -> absl::StatusOr<std::unique_ptr<Learner>> {
    return std::make_unique<TorchLearner>(config, state, options,
                                          TorchDevice(device));
  });
}

}  // namespace tokendrop
