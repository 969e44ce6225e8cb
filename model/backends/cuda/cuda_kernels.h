#ifndef TOKENDROP_MODEL_BACKENDS_CUDA_CUDA_KERNELS_H_
#define TOKENDROP_MODEL_BACKENDS_CUDA_CUDA_KERNELS_H_

#include <deque>
#include <memory>
#include <utility>

#include "model/backends/cuda/buffer.h"
#include "model/backends/cuda/stream.h"
#include "model/transformer/config.h"

namespace tokendrop {

// The operations of AtenKernels as CUDA kernels of our own, for inference. Each
// only queues its work on a stream, and learns of the rows from a buffer on the
// card, so a whole pass can be recorded and replayed. For one thread at a time.
//
// The residual sums stay in fp32, in one buffer. So ApplyAndAdd leaves its sum
// to the Normalize that always follows it in a Transformer.
class CudaKernels {
 private:
  struct Scratch {
    gpu::Buffer buffer;
    bool in_use = false;
  };
  struct Release {
    void operator()(Scratch* scratch) const { scratch->in_use = false; }
  };

 public:
  // Has a row for each row of the pass. Must not outlive the kernels.
  struct Matrix {
    void* values;
    int width;
    bool is_addend = false;  // It is yet to be added to the residual sums.
    std::unique_ptr<Scratch, Release> scratch;
  };
  struct Linear {
    gpu::Memory weight;
    gpu::Memory bias;
    int in = 0;
    int width = 0;
  };
  struct Norm {  // In fp32.
    gpu::Memory weight;
    gpu::Memory bias;
  };

  using Bias = gpu::Memory;  // As SpreadBias gives it, or null.

  // `positions` is PositionTable(config) in fp32. `stream` must outlive this.
  CudaKernels(const ModelConfig& config, gpu::Memory positions,
              gpu::Stream& stream);

  // The operations that follow work on these rows, which are on the card.
  void BeginPass(const gpu::Row* rows, int count);

  Matrix Embed(const Linear& table);
  Matrix Apply(const Linear& layer, const Matrix& x,
               Activation activation = Activation::kNone);
  Matrix ApplyAndAdd(const Linear& layer, const Matrix& x,
                     const Matrix& residual);
  Matrix Gate(const Matrix& x, const Matrix& gate);
  Matrix Normalize(const Norm& norm, const Matrix& x);

  // In the encoder, where rows list other rows and not slots.
  Matrix AttendToRows(const Matrix& queries, const Matrix& keys,
                      const Bias& bias);

  // Also stores `keys` in the rows' slots.
  Matrix AttendToHistory(const Matrix& queries, const Matrix& keys,
                         const Bias& bias, void* cache);
  Matrix AttendToSource(const Matrix& queries, void* cache);
  void Store(const Matrix& keys, void* cache);

  // The rows' candidates from the log-softmax of `output` applied to `x`.
  void Choose(const Linear& output, const Matrix& x, gpu::Choice* choices);

  // Whether a buffer has moved since this was last asked, which spoils every
  // recording. None moves in a pass that is like an earlier one.
  bool TakeMoved() { return std::exchange(moved_, false); }

 private:
  void* Reserve(gpu::Buffer& buffer, size_t row_bytes);
  Matrix NewMatrix(int width);
  void Multiply(const Linear& layer, const Matrix& x, bool relu, void* out);
  Matrix Attend(const Matrix& queries, gpu::Attend job);

  ModelConfig config_;
  gpu::Memory positions_;
  gpu::Stream* stream_;
  size_t number_bytes_;
  const gpu::Row* rows_ = nullptr;
  int count_ = 0;
  bool moved_ = false;
  gpu::Buffer residual_;
  gpu::Buffer logits_;
  std::deque<Scratch> scratch_;
};

}  // namespace tokendrop

#endif  // TOKENDROP_MODEL_BACKENDS_CUDA_CUDA_KERNELS_H_
