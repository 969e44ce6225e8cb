#ifndef TOKENDROP_MODEL_BACKENDS_CUDA_CUDA_WEIGHTS_H_
#define TOKENDROP_MODEL_BACKENDS_CUDA_CUDA_WEIGHTS_H_

#include <map>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/types/span.h"
#include "model/backends/cuda/cuda_kernels.h"
#include "model/transformer/tensor_table.h"

namespace tokendrop {

// Copies a Transformer's tensors to a card as they are read, a part at a time.
class CudaWeights {
 public:
  // `read` and `stream` must outlive this.
  CudaWeights(const std::vector<TensorSpec>& table, const WeightReader& read,
              gpu::Stream& stream);

  // One layer that has the outputs of all `parts`, side by side. The vocabulary
  // is padded to a multiple of kPack with ids that are never chosen.
  CudaKernels::Linear LoadLinear(const std::vector<AffineNames>& parts);
  CudaKernels::Norm LoadNorm(const AffineNames& names);
  CudaKernels::Bias LoadBias(const std::string& name,
                             absl::Span<const int32_t> buckets);
  gpu::Memory LoadExact(absl::Span<const float> values);  // In fp32.

  // The first error. After one, what was loaded must not be used.
  absl::Status status() const {
    return status_.ok() ? stream_->status() : status_;
  }

 private:
  // Tensors laid end to end, then `filler` up to `count` values.
  struct Joined {
    std::vector<std::string> names;
    int64_t count;
    float filler = 0;
  };

  gpu::Memory LoadRounded(const Joined& joined);

  // Puts the values from number `first` on into `values`.
  void Read(const Joined& joined, int64_t first, absl::Span<float> values);

  Shapes shapes_;
  const WeightReader* read_;
  gpu::Stream* stream_;
  gpu::Buffer on_host_{gpu::Side::kHost};
  gpu::Buffer on_card_;
  absl::Status status_;
};

}  // namespace tokendrop

#endif  // TOKENDROP_MODEL_BACKENDS_CUDA_CUDA_WEIGHTS_H_
