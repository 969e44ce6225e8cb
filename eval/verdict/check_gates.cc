#include "eval/verdict/check_gates.h"

#include <algorithm>

namespace tokendrop {

absl::Status CheckGates(const Gates& gates, const Setup& setup,
                        size_t systems) {
  if (gates.empty()) return absl::OkStatus();
  if ((gates.min_bleu || gates.min_robust || gates.max_regression ||
       gates.min_gain) &&
      setup.references <= 0) {
    return Invalid(
        "these gates need references; `min_consistency` and `max_errors` need "
        "none");
  }
  if (gates.max_metric_regression && setup.metric.empty())
    return Invalid("`max_metric_regression` needs a `metric`");
  const bool has_noise =
      std::ranges::max(setup.options.Cells(), {}, &Cell::rate).rate > 0;
  absl::Status status;
  Gates::ForEachField([&](auto gate, const Field& field) {
    if (!(gates.*gate)) return;
    status.Update(
        CheckRange(field.noun, *(gates.*gate), field.least, field.most));
    if (!has_noise && (gate == &Gates::min_gain || gate == &Gates::min_robust ||
                       gate == &Gates::min_consistency))
      status.Update(Invalid(field.noun, " needs a rate above 0"));
    if (systems < 2 &&
        (gate == &Gates::max_regression || gate == &Gates::min_gain ||
         gate == &Gates::max_metric_regression))
      status.Update(Invalid(
          field.noun, " needs two systems: the baseline, and one to judge"));
  });
  TD_RETURN_IF_ERROR(status);
  if (setup.shard.count > 1)
    return Invalid("gates judge the whole test set; give them to merge");
  return absl::OkStatus();
}

}  // namespace tokendrop
