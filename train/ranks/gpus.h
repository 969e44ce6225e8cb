#ifndef TOKENDROP_TRAIN_RANKS_GPUS_H_
#define TOKENDROP_TRAIN_RANKS_GPUS_H_

#include <cstddef>
#include <memory>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "model/backends/device.h"
#include "train/ranks/ranks.h"

namespace tokendrop {

// The GPUs of all ranks, joined by NCCL. It walls off NCCL's and CUDA's
// headers.
class Gpus {
 public:
  virtual ~Gpus() = default;

  // As Ranks::Sum, in order with LibTorch's work on the default stream.
  virtual absl::Status Sum(float* values, size_t count) = 0;
};

// `broadcast` replaces its argument by the leader's. A build without NCCL gives
// an error.
absl::StatusOr<std::unique_ptr<Gpus>> JoinGpus(
    const Ranks& ranks, Device device,
    absl::FunctionRef<absl::Status(std::string&)> broadcast);

}  // namespace tokendrop

#endif  // TOKENDROP_TRAIN_RANKS_GPUS_H_
