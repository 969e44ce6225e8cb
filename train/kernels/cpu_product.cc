#include "train/kernels/cpu_product.h"

#include <algorithm>
#include <utility>

#include "train/kernels/custom_operation.h"
#include "train/kernels/simd_training.h"

namespace tokendrop {
namespace {

// So many values fill half of a usual second-level cache.
constexpr int64_t kCachedValues = 1 << 17;

// Faster than Tensor::contiguous.
at::Tensor Transposed(const at::Tensor& matrix) {
  constexpr size_t kTile = 16;
  const size_t rows = matrix.size(0);
  const size_t columns = matrix.size(1);
  at::Tensor result = matrix.new_empty({matrix.size(1), matrix.size(0)});
  const float* from = RowData(matrix);
  float* to = RowData(result);
  ShareOut(0, matrix.size(0), [&](int, size_t first, size_t end) {
    for (; first < end; first += kTile) {
      const size_t last = std::min(first + kTile, end);
      for (size_t c = 0; c < columns; ++c) {
        for (size_t r = first; r < last; ++r)
          to[c * rows + r] = from[r * columns + c];
      }
    }
  });
  return result;
}

// y = a b, or y += a b. All are dense, and `a` may lie transposed.
void Multiply(const at::Tensor& a, const at::Tensor& b, const at::Tensor& y,
              bool adds = false) {
  if (!simd::DenseTimesBeatsBlas()) {
    y.addmm_(a, b, /*beta=*/adds ? 1 : 0);
    return;
  }
  const simd::DenseProduct product{
      .a = RowData(a),
      .a_row_stride = static_cast<size_t>(a.stride(0)),
      .a_column_stride = static_cast<size_t>(a.stride(1)),
      .b = RowData(b),
      .depth = static_cast<size_t>(b.size(0)),
      .adds = adds};
  const size_t width = y.size(1);
  ShareOut(0, y.size(0), [&](int, size_t first, size_t end) {
    simd::DenseTimes({first, end, width}, product, RowData(y));
  });
}

// Covers `sparse` in pieces whose rows of the dense factor stay in the cache.
// Threads take rows of `sparse` or, `by_columns`, columns.
void Cover(
    const at::Tensor& sparse, size_t depth, bool by_columns,
    absl::FunctionRef<void(const simd::Block&, const simd::SparseProduct&)>
        work) {
  const size_t rows = sparse.size(0);
  const size_t width = sparse.size(1);
  const size_t step = std::max<size_t>(16, kCachedValues / 2 / depth);
  ShareOut(
      0, sparse.size(by_columns ? 1 : 0), [&](int, size_t from, size_t to) {
        const simd::Block block{by_columns ? 0 : from, by_columns ? rows : to,
                                width};
        const size_t end = by_columns ? to : width;
        for (size_t first = by_columns ? from : 0; first < end; first += step)
          work(block,
               {RowData(sparse), first, std::min(first + step, end), depth});
      });
}

void SparseTimes(const at::Tensor& sparse, const at::Tensor& weight,
                 const at::Tensor& y) {
  Cover(sparse, y.size(1), /*by_columns=*/false,
        [&](auto& block, auto& product) {
          simd::SparseTimes(block, product, RowData(weight), RowData(y));
        });
}

void AddSparseOuter(const at::Tensor& sparse, const at::Tensor& x,
                    const at::Tensor& sums) {
  Cover(sparse, x.size(1), /*by_columns=*/true,
        [&](auto& block, auto& product) {
          simd::AddSparseOuter(block, product, RowData(x), RowData(sums));
        });
}

}  // namespace

// BLAS is faster on a weight that it need not transpose.
CpuProduct::CpuProduct(at::Tensor x, at::Tensor weight, bool sparse_input)
    : x_(std::move(x)),
      weight_(std::move(weight)),
      transposed_(Transposed(weight_)),
      sparse_(sparse_input ? Sparse::kInput : Sparse::kNothing) {}

int64_t CpuProduct::rows_at_once() const {
  const int64_t widest = sparse_ == Sparse::kInput
                             ? std::max(x_.size(1), weight_.size(0))
                             : weight_.size(0);
  // With fewer rows, BLAS would spend its time fetching the weight.
  const int64_t fewest =
      std::max<int64_t>(128, std::ranges::min(weight_.sizes()));
  const int64_t most = std::max(fewest, kCachedValues / widest) * ThreadCount();
  const int64_t runs = (x_.size(0) + most - 1) / most;
  return (x_.size(0) + runs - 1) / runs;
}

void CpuProduct::Forward(int64_t first, const at::Tensor& y) const {
  const at::Tensor x = x_.narrow(0, first, y.size(0));
  if (sparse_ == Sparse::kInput) {
    SparseTimes(x, transposed_, y);
  } else {
    Multiply(x, transposed_, y);
  }
}

void CpuProduct::Backward(int64_t first, const at::Tensor& dy) {
  if (first == 0) {
    of_x_ = x_.new_empty(x_.sizes());
    of_weight_ = x_.new_zeros(
        (sparse_ == Sparse::kInput ? transposed_ : weight_).sizes());
  }
  const at::Tensor x = x_.narrow(0, first, dy.size(0));
  const at::Tensor dx = of_x_.narrow(0, first, dy.size(0));
  switch (sparse_) {
    case Sparse::kNothing:
      Multiply(dy, weight_, dx);
      Multiply(dy.t(), x, of_weight_, /*adds=*/true);
      break;
    case Sparse::kInput:
      Cover(x, dy.size(1), /*by_columns=*/false,
            [&](auto& block, auto& product) {
              simd::TimesWhereSparse(block, product, RowData(dy),
                                     RowData(transposed_), RowData(dx));
            });
      AddSparseOuter(x, dy, of_weight_);
      break;
    case Sparse::kGradient:
      SparseTimes(dy, weight_, dx);
      AddSparseOuter(dy, x, of_weight_);
      break;
  }
}

at::Tensor CpuProduct::weight_gradient() const {
  return sparse_ == Sparse::kInput ? Transposed(of_weight_) : of_weight_;
}

}  // namespace tokendrop
