#ifndef TOKENDROP_MODEL_BACKENDS_CUDA_CARD_PRODUCTS_H_
#define TOKENDROP_MODEL_BACKENDS_CUDA_CARD_PRODUCTS_H_

#include <cublasLt.h>

#include <cstddef>
#include <map>
#include <memory>
#include <tuple>
#include <type_traits>

#include "model/backends/cuda/launch.h"

namespace tokendrop::gpu {

// Matrix products through cuBLASLt, which adds the bias and the ReLU as it
// writes. Sums are in fp32. For one thread at a time.
class Products {
 public:
  // What NVIDIA recommends for its newest cards.
  static constexpr size_t kWorkspaceBytes = size_t{32} << 20;

  // `card` must be the thread's current one in every call of Multiply.
  Products(int card, NumberType type);

  cublasStatus_t Multiply(const Product& product, void* workspace,
                          cudaStream_t stream);

 private:
  template <typename Handle>
  using Owned = std::shared_ptr<std::remove_pointer_t<Handle>>;

  // How to do products of one shape.
  struct Plan {
    Owned<cublasLtMatmulDesc_t> operation;
    Owned<cublasLtMatrixLayout_t> weight;
    Owned<cublasLtMatrixLayout_t> x;
    Owned<cublasLtMatrixLayout_t> out;
    cublasLtMatmulHeuristicResult_t method = {};
  };

  cublasStatus_t Describe(const Product& product, Plan& plan) const;
  cublasStatus_t ChooseMethod(Plan& plan) const;

  int card_;
  cudaDataType_t type_;
  cublasLtHandle_t library_ = nullptr;  // Shared by all on this card.
  std::map<std::tuple<int, int, int, bool>, Plan> plans_;
};

}  // namespace tokendrop::gpu

#endif  // TOKENDROP_MODEL_BACKENDS_CUDA_CARD_PRODUCTS_H_
