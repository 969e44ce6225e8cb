#include "model/backends/cuda/card/products.h"

#include <cstdint>
#include <mutex>
#include <utility>

#define TD_RETURN_IF_CUBLAS_FAILS(call)          \
  do {                                           \
    if (const cublasStatus_t td_result = (call); \
        td_result != CUBLAS_STATUS_SUCCESS) {    \
      return td_result;                          \
    }                                            \
  } while (false)

namespace tokendrop::gpu {
namespace {

cudaDataType_t DataType(NumberType type) {
  if (type == NumberType::kHalf) return CUDA_R_16F;
  return type == NumberType::kBFloat16 ? CUDA_R_16BF : CUDA_R_32F;
}

template <typename Object, typename Maker, typename Destroyer,
          typename... Arguments>
cublasStatus_t Make(std::shared_ptr<Object>& owner, Maker make,
                    Destroyer destroy, Arguments... arguments) {
  Object* object = nullptr;
  TD_RETURN_IF_CUBLAS_FAILS(make(&object, arguments...));
  owner.reset(object, destroy);
  return CUBLAS_STATUS_SUCCESS;
}

template <typename Value>
cublasStatus_t Set(cublasLtMatmulDesc_t operation,
                   cublasLtMatmulDescAttributes_t attribute, Value value) {
  return cublasLtMatmulDescSetAttribute(
      operation, attribute, static_cast<const void*>(&value), sizeof(Value));
}

template <typename Value>
cublasStatus_t Set(cublasLtMatmulPreference_t preference,
                   cublasLtMatmulPreferenceAttributes_t attribute,
                   Value value) {
  return cublasLtMatmulPreferenceSetAttribute(preference, attribute, &value,
                                              sizeof value);
}

// A card's handle lasts as long as the process. Destroying one may wait for the
// whole card, which spoils any graph that another thread is recording.
cublasStatus_t FindLibrary(int card, cublasLtHandle_t& library) {
  static std::mutex mutex;
  static auto& libraries = *new std::map<int, cublasLtHandle_t>;
  const std::scoped_lock lock(mutex);
  if (!libraries.contains(card)) {
    cublasLtHandle_t made = nullptr;
    TD_RETURN_IF_CUBLAS_FAILS(cublasLtCreate(&made));
    libraries[card] = made;
  }
  library = libraries[card];
  return CUBLAS_STATUS_SUCCESS;
}

}  // namespace

Products::Products(int card, NumberType type)
    : card_(card), type_(DataType(type)) {}

// cuBLAS stores matrices by columns, so it is asked for out' = W x'.
cublasStatus_t Products::Describe(const Product& product, Plan& plan) const {
  const auto lay_out = [this](auto& layout, int rows, int columns) {
    return Make(layout, cublasLtMatrixLayoutCreate, cublasLtMatrixLayoutDestroy,
                type_, rows, columns, rows);
  };
  TD_RETURN_IF_CUBLAS_FAILS(lay_out(plan.weight, product.in, product.width));
  TD_RETURN_IF_CUBLAS_FAILS(lay_out(plan.x, product.in, product.count));
  TD_RETURN_IF_CUBLAS_FAILS(lay_out(plan.out, product.width, product.count));
  TD_RETURN_IF_CUBLAS_FAILS(Make(plan.operation, cublasLtMatmulDescCreate,
                                 cublasLtMatmulDescDestroy, CUBLAS_COMPUTE_32F,
                                 CUDA_R_32F));
  cublasLtMatmulDesc_t operation = plan.operation.get();
  TD_RETURN_IF_CUBLAS_FAILS(
      Set(operation, CUBLASLT_MATMUL_DESC_TRANSA, CUBLAS_OP_T));
  TD_RETURN_IF_CUBLAS_FAILS(
      Set(operation, CUBLASLT_MATMUL_DESC_BIAS_POINTER, product.bias));
  return Set(
      operation, CUBLASLT_MATMUL_DESC_EPILOGUE,
      product.relu ? CUBLASLT_EPILOGUE_RELU_BIAS : CUBLASLT_EPILOGUE_BIAS);
}

cublasStatus_t Products::ChooseMethod(Plan& plan) const {
  Owned<cublasLtMatmulPreference_t> preference;
  TD_RETURN_IF_CUBLAS_FAILS(Make(preference, cublasLtMatmulPreferenceCreate,
                                 cublasLtMatmulPreferenceDestroy));
  TD_RETURN_IF_CUBLAS_FAILS(Set(preference.get(),
                                CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES,
                                uint64_t{kWorkspaceBytes}));
  // A sum that is split among blocks must not be rounded between its parts.
  TD_RETURN_IF_CUBLAS_FAILS(
      Set(preference.get(), CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK,
          uint32_t{CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE}));
  int found = 0;
  TD_RETURN_IF_CUBLAS_FAILS(cublasLtMatmulAlgoGetHeuristic(
      library_, plan.operation.get(), plan.weight.get(), plan.x.get(),
      plan.out.get(), plan.out.get(), preference.get(), 1, &plan.method,
      &found));
  return found > 0 ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_NOT_SUPPORTED;
}

cublasStatus_t Products::Multiply(const Product& product, void* workspace,
                                  cudaStream_t stream) {
  if (library_ == nullptr)
    TD_RETURN_IF_CUBLAS_FAILS(FindLibrary(card_, library_));
  const std::tuple shape(product.count, product.in, product.width,
                         product.relu);
  auto found = plans_.find(shape);
  if (found == plans_.end()) {
    Plan plan;
    TD_RETURN_IF_CUBLAS_FAILS(Describe(product, plan));
    TD_RETURN_IF_CUBLAS_FAILS(ChooseMethod(plan));
    found = plans_.emplace(shape, std::move(plan)).first;
  }
  const Plan& plan = found->second;
  TD_RETURN_IF_CUBLAS_FAILS(Set(
      plan.operation.get(), CUBLASLT_MATMUL_DESC_BIAS_POINTER, product.bias));
  const float one = 1;
  const float zero = 0;
  return cublasLtMatmul(
      library_, plan.operation.get(), &one, product.weight, plan.weight.get(),
      product.x, plan.x.get(), &zero, product.out, plan.out.get(), product.out,
      plan.out.get(), &plan.method.algo, workspace, kWorkspaceBytes, stream);
}

}  // namespace tokendrop::gpu
