#include "train/learner/low_rank.h"

#include <cmath>

namespace tokendrop {

std::vector<TensorSpec> AdapterTable(const ModelConfig& config,
                                     const AdapterShape& shape) {
  std::vector<TensorSpec> table;
  for (const TensorSpec& spec : TensorTable(config)) {
    const bool is_chosen = spec.name.starts_with("model.encoder.layers.") ||
                           (shape.layers == AdaptedLayers::kAll &&
                            spec.name.starts_with("model.decoder.layers."));
    if (!is_chosen || spec.initializer != Initializer::kXavier) continue;
    table.push_back({DownName(spec.name),
                     {shape.rank, spec.shape[1]},
                     Initializer::kEmbedding});
    table.push_back({UpName(spec.name), {spec.shape[0], shape.rank}});
  }
  return table;
}

// The first factor starts with a variance of 1 / inputs. So a step of Adam at
// rate r changes a weight by about kGain * r of its root mean square.
std::map<std::string, double> AdapterScales(const HostTensors& frozen,
                                            const HostTensors& trained) {
  constexpr double kGain = 3;
  std::map<std::string, double> scales;
  for (const auto& [name, weight] : frozen) {
    const auto up = trained.find(UpName(name));
    if (up == trained.end()) continue;
    double squares = 0;
    for (const double value : weight.values) squares += value * value;
    scales[name] =
        kGain *
        std::sqrt(squares / static_cast<double>(up->second.values.size()));
  }
  return scales;
}

HostTensors ScaledFactors(const HostTensors& frozen, const HostTensors& trained,
                          double strength) {
  HostTensors factors;
  for (const auto& [name, scale] : AdapterScales(frozen, trained)) {
    factors[DownName(name)] = trained.at(DownName(name));
    HostTensor& up = factors[UpName(name)] = trained.at(UpName(name));
    for (float& value : up.values)
      value *= static_cast<float>(scale * strength);
  }
  return factors;
}

}  // namespace tokendrop
