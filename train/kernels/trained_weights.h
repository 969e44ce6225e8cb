#ifndef TOKENDROP_TRAIN_KERNELS_TRAINED_WEIGHTS_H_
#define TOKENDROP_TRAIN_KERNELS_TRAINED_WEIGHTS_H_

#include <ATen/core/Tensor.h>

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "model/backends/aten/aten_kernels.h"

namespace tokendrop {

class Int8Matrix;

// A linear layer in training: x W' + b + x down' up'.
struct TrainedLayer {
  // Other forms of `weight`, each made when a product first needs it.
  struct Layouts {
    at::Tensor transposed;
    at::Tensor in_bf16;
    std::shared_ptr<const Int8Matrix> in_int8;
    std::shared_ptr<const Int8Matrix> transposed_in_int8;
    // These two are for products with mostly zeros.
    std::shared_ptr<const Int8Matrix> sparse_in_int8;
    std::shared_ptr<const Int8Matrix> sparse_transposed_in_int8;
  };

  at::Tensor weight;  // [out, in]
  at::Tensor bias;    // May be undefined.
  at::Tensor down;    // [rank, in]; undefined without an adapter.
  at::Tensor up;      // [out, rank]
  std::shared_ptr<Layouts> layouts = std::make_shared<Layouts>();
};

// Weights that do not learn. What is derived from them lasts for the whole run.
class FrozenModel {
 public:
  // On a CPU nothing is copied, so `weights` must outlive this.
  FrozenModel(const HostTensors& weights, std::map<std::string, double> scales,
              c10::Device device);

  const Tensors& tensors() const { return tensors_; }

  // What multiplies the product of the adapter's factors for `weight`.
  double ScaleOf(const std::string& weight) const { return scales_.at(weight); }

  const TrainedLayer& Layer(const std::vector<AffineNames>& parts);

 private:
  Tensors tensors_;
  std::map<std::string, double> scales_;
  std::map<std::string, TrainedLayer> layers_;
};

// As AtenWeights. With a `frozen` model, `trained` holds only the factors of an
// adapter, if any.
class TrainedWeights {
 public:
  TrainedWeights(const Tensors& trained, FrozenModel* frozen)
      : whole_(frozen != nullptr ? frozen->tensors() : trained),
        trained_(&trained),
        frozen_(frozen) {}

  TrainedLayer LoadLinear(const std::vector<AffineNames>& parts) const;
  AtenKernels::Norm LoadNorm(const AffineNames& names) const {
    return whole_.LoadNorm(names);
  }
  AtenKernels::Bias LoadBias(const std::string& name,
                             absl::Span<const int32_t> buckets) const {
    return whole_.LoadBias(name, buckets);
  }

 private:
  AtenWeights whole_;
  const Tensors* trained_;
  FrozenModel* frozen_;
};

}  // namespace tokendrop

#endif  // TOKENDROP_TRAIN_KERNELS_TRAINED_WEIGHTS_H_
