// card.h through CUDA's runtime.

#include "model/backends/cuda/card.h"

#include <cuda_runtime_api.h>

#include <bit>
#include <string_view>

#include "base/status.h"
#include "model/backends/cuda/card/products.h"
#include "model/backends/cuda/card/start_kernel.h"

namespace tokendrop::gpu {
namespace {

absl::Status Failure(int card, std::string_view message, bool out_of_memory) {
  // LibTorch shares the runtime, and would take this error for its own.
  static_cast<void>(cudaGetLastError());
  TD_RETURN_IF_ERROR(CheckCard(card));
  return {out_of_memory ? absl::StatusCode::kResourceExhausted
                        : absl::StatusCode::kInternal,
          absl::StrCat("cuda:", card, ": ", message)};
}

absl::Status Check(int card, cudaError_t error) {
  if (error == cudaSuccess) return absl::OkStatus();
  return Failure(card, cudaGetErrorString(error),
                 error == cudaErrorMemoryAllocation);
}

absl::Status Check(int card, cublasStatus_t error) {
  if (error == CUBLAS_STATUS_SUCCESS) return absl::OkStatus();
  // On a card that works, a handle fails to start for lack of room.
  return Failure(card, absl::StrCat("cuBLAS: ", cublasLtGetStatusString(error)),
                 error == CUBLAS_STATUS_ALLOC_FAILED ||
                     error == CUBLAS_STATUS_NOT_INITIALIZED);
}

class CardStream final : public Stream {
 public:
  CardStream(int card, NumberType type)
      : card_(card), type_(type), products_(card, type) {
    Do([&] {
      return cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking);
    });
  }
  CardStream(const CardStream&) = delete;
  CardStream& operator=(const CardStream&) = delete;
  ~CardStream() override {
    if (stream_ != nullptr) cudaStreamDestroy(stream_);
  }

  NumberType type() const override { return type_; }

  Memory Allocate(Side side, size_t bytes) override {
    void* memory = nullptr;
    const bool on_card = side == Side::kCard;
    Do([&] {
      return on_card ? cudaMalloc(&memory, bytes)
                     : cudaMallocHost(&memory, bytes);
    });
    if (!status_.ok()) return nullptr;
    // Both wait for the work that may still use the memory.
    return {memory, on_card ? cudaFree : cudaFreeHost};
  }

  void Copy(const void* from, void* to, size_t bytes) override {
    Do([&] {
      return cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream_);
    });
  }

  void Start(const Launch& launch) override {
    Do([&] { return StartKernel(type_, launch, stream_); });
  }

  void Multiply(const Product& product) override {
    if (workspace_ == nullptr)
      workspace_ = Allocate(Side::kCard, Products::kWorkspaceBytes);
    Do([&] { return products_.Multiply(product, workspace_.get(), stream_); });
  }

  std::function<void()> Record(absl::FunctionRef<void()> work) override {
    // In this mode, other threads may allocate meanwhile.
    Do([&] {
      return cudaStreamBeginCapture(stream_, cudaStreamCaptureModeThreadLocal);
    });
    if (!status_.ok()) return nullptr;
    work();
    cudaGraph_t graph = nullptr;
    status_.Update(Check(card_, cudaStreamEndCapture(stream_, &graph)));
    cudaGraphExec_t ready = nullptr;
    Do([&] { return cudaGraphInstantiate(&ready, graph); });
    if (graph != nullptr) cudaGraphDestroy(graph);
    if (!status_.ok()) {
      // Nothing was queued. An error of the work itself comes again without a
      // graph.
      status_ = CheckCard(card_);
      return nullptr;
    }
    return [this, owned = std::shared_ptr<CUgraphExec_st>(
                      ready, cudaGraphExecDestroy)] {
      Do([&] { return cudaGraphLaunch(owned.get(), stream_); });
    };
  }

  void Wait() override {
    Do([&] { return cudaStreamSynchronize(stream_); });
  }

  absl::Status status() const override { return status_; }

 private:
  template <typename Call>
  void Do(Call call) {
    if (status_.ok()) status_ = Check(card_, cudaSetDevice(card_));
    if (status_.ok()) status_ = Check(card_, call());
  }

  int card_;
  NumberType type_;
  absl::Status status_;
  cudaStream_t stream_ = nullptr;
  Products products_;
  Memory workspace_;
};

}  // namespace

absl::StatusOr<int> CountCards() {
  int count = 0;
  const cudaError_t error = cudaGetDeviceCount(&count);
  if (error == cudaSuccess) return count;
  return absl::UnavailableError(absl::StrCat("no usable GPU was found (",
                                             cudaGetErrorString(error), ")"));
}

absl::StatusOr<CardFacts> DescribeCard(int card) {
  cudaDeviceProp properties = {};
  TD_RETURN_IF_ERROR(Check(card, cudaGetDeviceProperties(&properties, card)));
  TD_RETURN_IF_ERROR(Check(card, cudaSetDevice(card)));
  size_t free = 0;
  size_t total = 0;
  TD_RETURN_IF_ERROR(Check(card, cudaMemGetInfo(&free, &total)));
  return CardFacts{.id = std::bit_cast<CardId>(properties.uuid),
                   .capability = 10 * properties.major + properties.minor,
                   .free_bytes = static_cast<int64_t>(free)};
}

// After a fatal error, every call that reaches the card gives that error.
absl::Status CheckCard(int card) {
  cudaError_t error = cudaSetDevice(card);
  if (error == cudaSuccess) error = cudaStreamQuery(cudaStreamPerThread);
  if (error == cudaSuccess || error == cudaErrorNotReady ||
      error == cudaErrorMemoryAllocation) {
    return absl::OkStatus();
  }
  return absl::UnavailableError(
      absl::StrCat("cuda:", card, " has failed: ", cudaGetErrorString(error)));
}

absl::StatusOr<StreamFactory> StreamsOn(int card, NumberType type) {
  TD_ASSIGN_OR_RETURN(const CardFacts facts, DescribeCard(card));
  if (facts.capability < 75) {
    return Invalid("our CUDA kernels need compute capability 7.5, and cuda:",
                   card, " has ", facts.capability / 10.0);
  }
  return [card, type] { return std::make_unique<CardStream>(card, type); };
}

}  // namespace tokendrop::gpu
