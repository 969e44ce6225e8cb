#include "train/ranks/gpus.h"

#include "base/status.h"

#ifdef TOKENDROP_NCCL

#include <cuda_runtime_api.h>
#include <nccl.h>

namespace tokendrop {
namespace {

absl::Status Check(ncclResult_t result) {
  if (result == ncclSuccess) return absl::OkStatus();
  return absl::UnavailableError(absl::StrCat(
      "NCCL: ", ncclGetErrorString(result), ": ", ncclGetLastError(nullptr)));
}

class NcclGpus final : public Gpus {
 public:
  explicit NcclGpus(ncclComm_t communicator) : communicator_(communicator) {}
  NcclGpus(const NcclGpus&) = delete;
  NcclGpus& operator=(const NcclGpus&) = delete;
  ~NcclGpus() override { ncclCommDestroy(communicator_); }

  absl::Status Sum(float* values, size_t count) override {
    return Check(ncclAllReduce(values, values, count, ncclFloat, ncclSum,
                               communicator_, /*stream=*/nullptr));
  }

 private:
  ncclComm_t communicator_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Gpus>> JoinGpus(
    const Ranks& ranks, Device device,
    absl::FunctionRef<absl::Status(std::string&)> broadcast) {
  ncclUniqueId id{};
  if (ranks.leads()) TD_RETURN_IF_ERROR(Check(ncclGetUniqueId(&id)));
  std::string bytes(id.internal, sizeof id.internal);
  TD_RETURN_IF_ERROR(broadcast(bytes));
  bytes.copy(id.internal, sizeof id.internal);
  if (const cudaError_t error = cudaSetDevice(device.gpu); error != cudaSuccess)
    return absl::InternalError(cudaGetErrorString(error));
  ncclComm_t communicator = nullptr;
  TD_RETURN_IF_ERROR(
      Check(ncclCommInitRank(&communicator, ranks.size(), id, ranks.rank())));
  return std::make_unique<NcclGpus>(communicator);
}

}  // namespace tokendrop

#else

namespace tokendrop {

absl::StatusOr<std::unique_ptr<Gpus>> JoinGpus(
    const Ranks& /*ranks*/, Device /*device*/,
    absl::FunctionRef<absl::Status(std::string&)> /*broadcast*/) {
  return Invalid("this build has no NCCL, so it trains on one GPU only");
}

}  // namespace tokendrop

#endif  // TOKENDROP_NCCL
