#include "train/kernels/trained_weights.h"

#include <ATen/ops/block_diag.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/from_blob.h>

#include <utility>

#include "model/huggingface/adapter.h"

namespace tokendrop {

FrozenModel::FrozenModel(const HostTensors& weights,
                         std::map<std::string, double> scales,
                         c10::Device device)
    : scales_(std::move(scales)) {
  for (const auto& [name, weight] : weights) {
    tensors_[name] =
        at::from_blob(const_cast<float*>(weight.values.data()), weight.shape,
                      at::device(at::kCPU).dtype(at::kFloat))
            .to(device);
  }
}

const TrainedLayer& FrozenModel::Layer(const std::vector<AffineNames>& parts) {
  const auto [found, is_new] = layers_.try_emplace(parts[0].weight);
  if (is_new) {
    const AtenKernels::Linear whole = AtenWeights(tensors_).LoadLinear(parts);
    found->second = {.weight = whole.weight, .bias = whole.bias};
  }
  return found->second;
}

TrainedLayer TrainedWeights::LoadLinear(
    const std::vector<AffineNames>& parts) const {
  if (frozen_ == nullptr) {
    const AtenKernels::Linear whole = whole_.LoadLinear(parts);
    return {.weight = whole.weight, .bias = whole.bias};
  }
  TrainedLayer layer = frozen_->Layer(parts);
  if (!trained_->contains(UpName(parts[0].weight))) return layer;
  std::vector<at::Tensor> downs;
  std::vector<at::Tensor> ups;
  for (const AffineNames& part : parts) {
    downs.push_back(trained_->at(DownName(part.weight)));
    ups.push_back(
        trained_->at(UpName(part.weight)).mul(frozen_->ScaleOf(part.weight)));
  }
  layer.down = at::cat(downs);
  layer.up = at::block_diag(ups);
  return layer;
}

}  // namespace tokendrop
