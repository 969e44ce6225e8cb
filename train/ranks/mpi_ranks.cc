#include "train/ranks/mpi_ranks.h"

#include <mpi.h>

#include <algorithm>
#include <string>

#include "base/status.h"
#include "flags/console/advice.h"
#include "flags/console/progress.h"

#ifdef TOKENDROP_NCCL
#include <cuda_runtime_api.h>
#include <nccl.h>
#endif

namespace tokendrop {
namespace {

absl::Status Check(int code) {
  if (code == MPI_SUCCESS) return absl::OkStatus();
  std::string text(MPI_MAX_ERROR_STRING, '\0');
  int length = 0;
  MPI_Error_string(code, text.data(), &length);
  text.resize(std::min<size_t>(length, text.find('\n')));
  return absl::UnavailableError("cannot reach the other ranks: " + text);
}

// Replaces `bytes` by those of rank `from`.
absl::Status Broadcast(int from, std::string& bytes) {
  auto size = static_cast<int>(bytes.size());
  TD_RETURN_IF_ERROR(Check(MPI_Bcast(&size, 1, MPI_INT, from, MPI_COMM_WORLD)));
  bytes.resize(size);
  return Check(MPI_Bcast(bytes.data(), size, MPI_CHAR, from, MPI_COMM_WORLD));
}

#ifdef TOKENDROP_NCCL

absl::Status Check(ncclResult_t result) {
  if (result == ncclSuccess) return absl::OkStatus();
  return absl::UnavailableError(absl::StrCat(
      "NCCL: ", ncclGetErrorString(result), ": ", ncclGetLastError(nullptr)));
}

// The GPUs of all ranks, which NCCL joins at the first sum.
class Gpus {
 public:
  // As Ranks::Sum, in order with LibTorch's work on the default stream.
  absl::Status Sum(const Ranks& ranks, float* values, size_t count,
                   Device device) {
    if (communicator_ == nullptr) TD_RETURN_IF_ERROR(Join(ranks, device));
    return Check(ncclAllReduce(values, values, count, ncclFloat, ncclSum,
                               communicator_.get(), /*stream=*/nullptr));
  }

 private:
  absl::Status Join(const Ranks& ranks, Device device) {
    ncclUniqueId id{};
    if (ranks.leads()) TD_RETURN_IF_ERROR(Check(ncclGetUniqueId(&id)));
    std::string bytes(id.internal, sizeof id.internal);
    TD_RETURN_IF_ERROR(Broadcast(0, bytes));
    bytes.copy(id.internal, sizeof id.internal);
    if (const cudaError_t error = cudaSetDevice(device.gpu);
        error != cudaSuccess)
      return absl::InternalError(cudaGetErrorString(error));
    ncclComm_t communicator = nullptr;
    TD_RETURN_IF_ERROR(
        Check(ncclCommInitRank(&communicator, ranks.size(), id, ranks.rank())));
    communicator_.reset(communicator, ncclCommDestroy);
    return absl::OkStatus();
  }

  std::shared_ptr<ncclComm> communicator_;
};

#else

struct Gpus {
  absl::Status Sum(const Ranks& /*ranks*/, float* /*values*/, size_t /*count*/,
                   Device /*device*/) {
    return Invalid("this build has no NCCL, so it trains on one GPU only");
  }
};

#endif  // TOKENDROP_NCCL

class MpiRanks final : public Ranks {
 public:
  MpiRanks() {
    MPI_Comm machine = MPI_COMM_NULL;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
    MPI_Comm_size(MPI_COMM_WORLD, &size_);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, rank_,
                        MPI_INFO_NULL, &machine);
    MPI_Comm_rank(machine, &local_rank_);
    MPI_Comm_size(machine, &local_size_);
    MPI_Comm_free(&machine);
    // Until here, MPI ends the job at an error.
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  }

  int rank() const override { return rank_; }
  int size() const override { return size_; }
  int local_rank() const override { return local_rank_; }
  int local_size() const override { return local_size_; }

  absl::Status Sum(float* values, size_t count, Device device) override {
    if (!device.is_cpu()) return gpus_.Sum(*this, values, count, device);
    constexpr size_t kMostAtOnce = 1 << 28;  // MPI counts in an int.
    for (size_t first = 0; first < count; first += kMostAtOnce) {
      TD_RETURN_IF_ERROR(Check(
          MPI_Allreduce(MPI_IN_PLACE, values + first,
                        static_cast<int>(std::min(kMostAtOnce, count - first)),
                        MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD)));
    }
    return absl::OkStatus();
  }

  absl::StatusOr<bool> Any(bool mine) override {
    TD_ASSIGN_OR_RETURN(const int first, FirstWith(mine));
    return first < size_;
  }

  absl::Status Agree(const absl::Status& mine) override {
    TD_ASSIGN_OR_RETURN(const int first, FirstWith(!mine.ok()));
    if (first == size_) return absl::OkStatus();
    std::string text =
        static_cast<char>(mine.code()) + std::string(mine.message());
    TD_RETURN_IF_ERROR(Broadcast(first, text));
    agreed_ = {static_cast<absl::StatusCode>(text[0]), text.substr(1)};
    if (first > 0) agreed_ = About(absl::StrCat("rank ", first), agreed_);
    return agreed_;
  }

  absl::Status Leave(const absl::Status& outcome) override {
    if (outcome != agreed_) {
      Note(absl::StrCat("tokendrop-train: rank ", rank_, ": ",
                        MessageWithAdvice(outcome)));
      MPI_Abort(MPI_COMM_WORLD, 1);
    }
    gpus_ = {};
    MPI_Finalize();
    return leads() ? outcome : absl::OkStatus();
  }

 private:
  // The lowest rank on which `mine` is true, or the number of ranks.
  absl::StatusOr<int> FirstWith(bool mine) const {
    int first = mine ? rank_ : size_;
    TD_RETURN_IF_ERROR(Check(MPI_Allreduce(MPI_IN_PLACE, &first, 1, MPI_INT,
                                           MPI_MIN, MPI_COMM_WORLD)));
    return first;
  }

  int rank_ = 0;
  int size_ = 1;
  int local_rank_ = 0;
  int local_size_ = 1;
  absl::Status agreed_;
  Gpus gpus_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Ranks>> JoinMpiRanks(int launched) {
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
  auto ranks = std::make_unique<MpiRanks>();
  if (ranks->size() == launched) return ranks;
  MPI_Finalize();
  return Invalid(
      "started as one of ", launched, " processes, but MPI sees ",
      ranks->size(),
      "; use the mpirun of the MPI that this program was built with, "
      "or srun --mpi=pmi2");
}

}  // namespace tokendrop
