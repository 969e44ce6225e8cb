#ifndef TOKENDROP_TRAIN_KERNELS_ARITHMETIC_H_
#define TOKENDROP_TRAIN_KERNELS_ARITHMETIC_H_

#include "model/backends/device.h"

// Modes of LibTorch's arithmetic, each on while its object lives.
namespace tokendrop {

// Tiny gradients and moments would otherwise slow a CPU severalfold.
class FlushDenormals {
 public:
  FlushDenormals();
  FlushDenormals(const FlushDenormals&) = delete;
  FlushDenormals& operator=(const FlushDenormals&) = delete;
  ~FlushDenormals();
};

// In bf16 or fp16, matrix products and attention take that type, while sums,
// norms and losses stay in fp32. In fp32 it does nothing.
class MixedPrecision {
 public:
  MixedPrecision(Device device, Precision precision);
  MixedPrecision(const MixedPrecision&) = delete;
  MixedPrecision& operator=(const MixedPrecision&) = delete;
  ~MixedPrecision();

 private:
  Device device_;
};

}  // namespace tokendrop

#endif  // TOKENDROP_TRAIN_KERNELS_ARITHMETIC_H_
