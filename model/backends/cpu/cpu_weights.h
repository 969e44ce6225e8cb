#ifndef TOKENDROP_MODEL_BACKENDS_CPU_CPU_WEIGHTS_H_
#define TOKENDROP_MODEL_BACKENDS_CPU_CPU_WEIGHTS_H_

#include <memory>
#include <vector>

#include "absl/status/status.h"
#include "model/backends/cpu/cpu_kernels.h"
#include "model/transformer/tensor_table.h"

namespace tokendrop {

// The last is for a model with outliers; see simd::Rotate.
enum class Packing : uint8_t { kFp32, kInt8, kRotatedInt8 };

// Gives a Transformer its tensors packed for CpuKernels, as AtenWeights does
// for ATen. Reads a few rows at a time, so an int8 model is never in memory as
// fp32. Keeps the first error, and the layers are of no use after one.
class CpuWeights {
 public:
  // `read` must outlive this. Each tensor of `table` may be loaded once.
  // `has_relu` says that a ReLU comes before each feed-forward output layer.
  // `first_pass` is that of the layer whose bias is kOutputBias.
  CpuWeights(const std::vector<TensorSpec>& table, const WeightReader& read,
             Packing packing, bool has_relu = false,
             FirstPass first_pass = FirstPass::kNone);

  CpuKernels::Linear LoadLinear(const std::vector<AffineNames>& parts);
  CpuKernels::Norm LoadNorm(const AffineNames& names);
  CpuKernels::Bias LoadBias(const std::string& name,
                            absl::Span<const int32_t> buckets);

  // A layer whatever its name, for inputs that are mostly zeros or are not.
  CpuKernels::Linear Pack(const std::vector<AffineNames>& parts, bool sparse);

  const absl::Status& status() const { return status_; }

 private:
  template <typename T>
  T* Take(size_t count);
  void Read(const std::string& name, size_t first, absl::Span<float> values);
  CpuKernels::Linear LoadTable(const AffineNames& names);
  // Keeps the last layer that was taken in bf16, if that loses no bit.
  void HalveIfExact(simd::PackedLayer& layer);

  Shapes shapes_;
  const WeightReader* read_;
  Packing packing_;
  bool has_relu_;
  FirstPass first_pass_;
  // Layers lie in the order of their use, so that fetching runs on into the
  // next.
  std::shared_ptr<Pages> memory_ = std::make_shared<Pages>();
  size_t taken_ = 0;
  absl::Status status_;
};

}  // namespace tokendrop

#endif  // TOKENDROP_MODEL_BACKENDS_CPU_CPU_WEIGHTS_H_
