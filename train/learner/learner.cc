#include "train/learner/learner.h"

#include <ATen/Context.h>
#include <ATen/autocast_mode.h>
#include <ATen/ops/_fused_adam.h>
#include <ATen/ops/stack.h>
#include <ATen/ops/zeros.h>
#include <c10/core/GradMode.h>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <optional>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "base/status.h"
#include "model/backends/aten/tensors.h"
#include "train/kernels/custom_operation.h"
#include "train/learner/language_model.h"
#include "train/learner/objectives.h"

namespace tokendrop {
namespace {

constexpr double kBeta1 = 0.9;
constexpr double kBeta2 = 0.98;
constexpr double kEpsilon = 1e-8;

// The loss scale halves at each overflow, and doubles every so many updates.
constexpr int kScaleWindow = 2000;
constexpr double kMostLossScale = 0x1p24;

// Tiny gradients and moments would otherwise slow a CPU severalfold.
void FlushDenormals(bool on) {
  ShareOut(0, 0,
           [on](int, size_t, size_t) { at::Context::setFlushDenormal(on); });
}

// CUDA's `dot` takes fewer than 2^31 values, and a large model has more.
std::vector<at::Tensor> InRuns(const at::Tensor& flat) {
  return flat.split(int64_t{1} << 30);
}

double Length(const at::Tensor& flat) {
  double squares = 0;
  for (const at::Tensor& run : InRuns(flat))
    squares += run.dot(run).item<double>();
  return std::sqrt(squares);
}

// Tensors that lie in one buffer, so that one call can sum or update them all.
struct FlatTensors {
  // `spare` values follow the tensors. Padding and those start as zeros.
  FlatTensors(const HostTensors& tensors, c10::Device device, int spare = 0) {
    constexpr int64_t kAlignment = 64;
    const auto room = [](const HostTensor& tensor) {
      return (std::ssize(tensor.values) + kAlignment - 1) / kAlignment *
             kAlignment;
    };
    int64_t size = 0;
    for (const auto& [name, tensor] : tensors) size += room(tensor);
    all = at::zeros({size + spare}, at::device(device).dtype(at::kFloat));
    int64_t first = 0;
    for (const auto& [name, tensor] : tensors) {
      named[name] = all.narrow(0, first, std::ssize(tensor.values))
                        .view(tensor.shape)
                        .copy_(ToDevice(tensor, at::kCPU))
                        .detach();
      first += room(tensor);
    }
  }

  HostTensors OnHost() const {
    HostTensors result;
    for (const auto& [name, tensor] : named) result[name] = ToHost(tensor);
    return result;
  }

  at::Tensor all;
  Tensors named;
};

class TorchLearner final : public Learner {
 public:
  TorchLearner(const ModelConfig& config, const LearnerState& state,
               const LearnerOptions& options, const Placement& placement,
               const HostTensors* frozen)
      : config_(config),
        options_(options),
        placement_(placement),
        ranks_(placement.ranks),
        weights_(state.weights, TorchDevice(placement.device)),
        sums_(state.weights, weights_.all.device(), kLosses),
        first_moments_(state.first_moments, weights_.all.device()),
        second_moments_(state.second_moments, weights_.all.device()),
        gradients_(sums_.all.slice(0, 0, -kLosses)),
        losses_(sums_.all.slice(0, -kLosses)),
        updates_(state.updates),
        loss_scale_(state.loss_scale) {
    for (const auto& [name, weight] : weights_.named)
      weight.set_requires_grad(true).mutable_grad() = sums_.named.at(name);
    if (options.average_decay > 0)
      averages_.emplace(state.result(), weights_.all.device());
    if (frozen != nullptr) {
      frozen_ = std::make_unique<FrozenModel>(
          *frozen, AdapterScales(*frozen, state.weights),
          weights_.all.device());
    }
  }

  absl::StatusOr<StepResult> Step(const TrainingBatch& batch,
                                  double learning_rate,
                                  uint64_t seed) override {
    return CatchTorch([&]() -> absl::StatusOr<StepResult> {
      FlushDenormals(true);
      const absl::Cleanup stop_flushing = [] { FlushDenormals(false); };
      const double scale_before = loss_scale_;
      TD_ASSIGN_OR_RETURN(StepResult result, Differentiate(batch, seed));
      while (result.skipped && scales() && loss_scale_ > 1) {
        loss_scale_ /= 2;
        TD_ASSIGN_OR_RETURN(result, Differentiate(batch, seed));
      }
      if (result.skipped) {
        loss_scale_ = scale_before;  // It was not the cause.
      } else {
        Update(result.gradient_norm, learning_rate);
      }
      return result;
    });
  }

  absl::StatusOr<double> CrossEntropy(const TrainingBatch& batch) override {
    return CatchTorch([&]() -> absl::StatusOr<double> {
      const c10::NoGradGuard no_gradients;
      const LossOptions plain{
          .label_smoothing = 0, .rtd_weight = 0, .dtp_weight = 0};
      const Tensors& weights = averages_ ? averages_->named : weights_.named;
      double sum = 0;
      for (int i = 0; i < parts(); ++i) {
        const TrainingBatch part = batch.Part(i, parts());
        if (part.labels.empty()) continue;
        sum += Forward(weights, part, plain, {}).translation.item<double>();
      }
      return sum / static_cast<double>(batch.labels.size());
    });
  }

  absl::StatusOr<LearnerState> State() const override {
    return CatchTorch([&]() -> absl::StatusOr<LearnerState> {
      return LearnerState{
          .weights = weights_.OnHost(),
          .first_moments = first_moments_.OnHost(),
          .second_moments = second_moments_.OnHost(),
          .averages = averages_ ? averages_->OnHost() : HostTensors(),
          .updates = updates_,
          .loss_scale = loss_scale_};
    });
  }

 private:
  static constexpr int kLosses = kLossNames.size();

  int parts() const { return ranks_->size() * placement_.accumulate; }
  bool scales() const { return placement_.precision == Precision::kFp16; }
  double scale() const { return scales() ? loss_scale_ : 1; }

  Losses Forward(const Tensors& weights, const TrainingBatch& batch,
                 const LossOptions& loss, PassOptions pass) const {
    pass.fused =
        placement_.device.is_cpu() && placement_.precision != Precision::kFp16;
    pass.precision = placement_.precision;
    pass.frozen = frozen_.get();
    // In bf16 or fp16, matrix products and attention take that type, while
    // sums, norms and losses stay in fp32.
    const c10::DeviceType type = weights_.all.device().type();
    if (!pass.fused && placement_.precision != Precision::kFp32) {
      at::autocast::set_autocast_dtype(
          type,
          placement_.precision == Precision::kFp16 ? at::kHalf : at::kBFloat16);
      at::autocast::set_autocast_enabled(type, true);
    }
    const absl::Cleanup stop_casting = [type] {
      at::autocast::set_autocast_enabled(type, false);
      // It holds casts of weights about to change.
      at::autocast::clear_cache();
    };
    return ComputeLosses(config_, weights, batch, loss, pass);
  }

  // Every part is divided by the tokens of the whole batch, so that plain sums
  // over parts and ranks give the whole batch's losses and gradients.
  absl::StatusOr<StepResult> Differentiate(const TrainingBatch& batch,
                                           uint64_t seed) {
    const auto tokens = static_cast<double>(batch.labels.size());
    sums_.all.zero_();
    for (int pass = 0; pass < placement_.accumulate; ++pass) {
      const int index = ranks_->rank() * placement_.accumulate + pass;
      const TrainingBatch part = batch.Part(index, parts());
      if (part.labels.empty()) continue;
      Losses losses = Forward(
          weights_.named, part, options_.loss,
          {.dropout = options_.dropout,
           .seed = Random::For({seed, static_cast<uint64_t>(index)}).Next()});
      losses.total.mul(scale() / tokens).backward();
      const c10::NoGradGuard no_gradients;
      std::vector<at::Tensor> terms;
      for (const at::Tensor* term : losses.All()) terms.push_back(*term);
      losses_.add_(at::stack(terms), 1 / tokens);
    }
    TD_RETURN_IF_ERROR(ranks_->Sum(sums_.all.data_ptr<float>(),
                                   sums_.all.numel(), placement_.device));
    const std::vector<float> losses = ToHost(losses_).values;
    const double norm = Length(gradients_) / scale();
    StepResult result{
        .gradient_norm = norm,
        .skipped = !std::isfinite(losses[0]) || !std::isfinite(norm)};
    for (int i = 0; i < kLosses; ++i) *result.losses.All()[i] = losses[i];
    return result;
  }

  void Update(double gradient_norm, double learning_rate) {
    const double excess =
        options_.clip_norm > 0
            ? std::max(1.0, gradient_norm / options_.clip_norm)
            : 1;
    const std::vector<at::Tensor> weights = InRuns(weights_.all);
    const std::vector steps(weights.size(), losses_.new_full({}, ++updates_));
    at::_fused_adam_(weights, InRuns(gradients_), InRuns(first_moments_.all),
                     InRuns(second_moments_.all), {}, steps, learning_rate,
                     kBeta1, kBeta2, /*weight_decay=*/0, kEpsilon,
                     /*amsgrad=*/false,
                     /*maximize=*/false,
                     /*grad_scale=*/losses_.new_full({}, excess * scale()));
    if (scales() && updates_ % kScaleWindow == 0)
      loss_scale_ = std::min(2 * loss_scale_, kMostLossScale);
    if (averages_) {
      // Without the second bound, the random start would linger in the average.
      const auto count = static_cast<double>(updates_);
      const double kept =
          std::min(options_.average_decay, (1 + count) / (10 + count));
      averages_->all.lerp_(weights_.all, 1 - kept);
    }
  }

  ModelConfig config_;
  LearnerOptions options_;
  Placement placement_;
  Ranks* ranks_;
  std::unique_ptr<FrozenModel> frozen_;  // Null if all weights learn.
  FlatTensors weights_;
  FlatTensors sums_;  // All that ranks add up: `gradients_`, then `losses_`.
  FlatTensors first_moments_;
  FlatTensors second_moments_;
  std::optional<FlatTensors> averages_;
  at::Tensor gradients_;
  at::Tensor losses_;
  int64_t updates_;
  double loss_scale_;
};

}  // namespace

std::vector<TensorSpec> TrainedTensorTable(const ModelConfig& config,
                                           const AdapterShape& adapter,
                                           bool language_models) {
  std::vector<TensorSpec> table =
      adapter.rank > 0 ? AdapterTable(config, adapter) : TensorTable(config);
  table.push_back({kRtdWeight, {1, config.width}, Initializer::kXavier});
  table.push_back({kRtdBias, {1}});
  if (language_models)
    std::ranges::move(LanguageModelTable(config), std::back_inserter(table));
  return table;
}

bool IsOnlyForTraining(std::string_view name) {
  return name.starts_with("rtd.") || name.starts_with("lm.");
}

LearnerState InitialState(const ModelConfig& config, uint64_t seed,
                          HostTensors given, const AdapterShape& adapter,
                          bool language_models) {
  std::vector<TensorSpec> table =
      TrainedTensorTable(config, adapter, language_models);
  std::vector<TensorSpec> missing = table;
  std::erase_if(missing, [&](const TensorSpec& spec) {
    return given.contains(spec.name);
  });
  LearnerState state{.weights = std::move(given)};
  state.weights.merge(InitialTensors(missing, seed));
  for (TensorSpec& spec : table) spec.initializer = Initializer::kZeros;
  state.first_moments = state.second_moments = InitialTensors(table, seed);
  return state;
}

absl::StatusOr<std::unique_ptr<Learner>> Learner::Create(
    const ModelConfig& config, const LearnerState& state,
    const LearnerOptions& options, const Placement& placement,
    const HostTensors* frozen) {
  return CatchTorch([&]() -> absl::StatusOr<std::unique_ptr<Learner>> {
    return std::make_unique<TorchLearner>(config, state, options, placement,
                                          frozen);
  });
}

}  // namespace tokendrop
