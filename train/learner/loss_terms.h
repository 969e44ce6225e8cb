#ifndef TOKENDROP_TRAIN_LEARNER_LOSS_TERMS_H_
#define TOKENDROP_TRAIN_LEARNER_LOSS_TERMS_H_

#include <array>
#include <cstddef>
#include <string_view>

namespace tokendrop {

// The parts of the loss. One that is not computed is 0.
template <typename Value>
struct LossTerms {
  Value total{};  // The weighted sum of the others.
  Value translation{};
  Value rtd{};  // Replaced Token Detection.
  Value dtp{};  // Dropped Token Prediction.
  Value prediction{};
  Value consistency{};
  Value adversarial{};
  Value language_models{};

  // In the order of kLossNames.
  auto All() {
    return std::array{&total,       &translation,    &rtd,
                      &dtp,         &prediction,     &consistency,
                      &adversarial, &language_models};
  }
};

// As the log spells them. It has the first kUsualLosses even when they are 0.
inline constexpr auto kLossNames = std::to_array<std::string_view>(
    {"loss", "translation_loss", "rtd_loss", "dtp_loss", "prediction_loss",
     "consistency_loss", "adversarial_loss", "language_model_loss"});
inline constexpr size_t kUsualLosses = 4;

}  // namespace tokendrop

#endif  // TOKENDROP_TRAIN_LEARNER_LOSS_TERMS_H_
