#include "train/kernels/cpu_product.h"

#include <algorithm>
#include <utility>

#include "train/kernels/custom_operation.h"
#include "train/kernels/int8_matrix.h"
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

// y = a b, or y += a b. All are dense, and `a` and `b` may lie transposed.
void Multiply(const at::Tensor& a, const at::Tensor& b, const at::Tensor& y,
              bool adds = false) {
  if (!simd::DenseTimesBeatsBlas()) {
    y.addmm_(a, b, /*beta=*/adds ? 1 : 0);
    return;
  }
  const at::Tensor by_rows = b.is_contiguous() ? b : Transposed(b.t());
  const simd::DenseProduct product{
      .a = RowData(a),
      .a_row_stride = static_cast<size_t>(a.stride(0)),
      .a_column_stride = static_cast<size_t>(a.stride(1)),
      .b = RowData(by_rows),
      .depth = static_cast<size_t>(b.size(0)),
      .adds = adds};
  const size_t width = y.size(1);
  ShareOut(0, y.size(0), [&](int, size_t first, size_t end) {
    simd::DenseTimes({first, end, width}, product, RowData(y));
  });
}

at::Tensor Times(const at::Tensor& a, const at::Tensor& b) {
  at::Tensor y = a.new_empty({a.size(0), b.size(1)});
  Multiply(a, b, y);
  return y;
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

CpuProduct::CpuProduct(at::Tensor x, TrainedLayer layer, Options options)
    : x_(std::move(x)),
      layer_(std::move(layer)),
      sparse_(options.sparse_input ? Sparse::kInput : Sparse::kNothing),
      precision_(options.precision) {
  if (layer_.down.defined()) narrow_ = Times(x_, layer_.down.t());
}

std::vector<at::Tensor> CpuProduct::Inputs(const at::Tensor& x,
                                           const TrainedLayer& layer) {
  if (!layer.down.defined()) return {x, layer.weight};
  return {x, layer.weight, layer.down, layer.up};
}

// BLAS is faster on a weight that it need not transpose.
const at::Tensor& CpuProduct::transposed() const {
  at::Tensor& kept = layer_.layouts->transposed;
  if (!kept.defined()) kept = Transposed(layer_.weight);
  return kept;
}

const at::Tensor& CpuProduct::in_bf16() const {
  at::Tensor& kept = layer_.layouts->in_bf16;
  if (!kept.defined()) kept = layer_.weight.to(at::kBFloat16);
  return kept;
}

const Int8Matrix& CpuProduct::in_int8() const {
  const bool sparse = sparse_ == Sparse::kInput;
  auto& kept =
      sparse ? layer_.layouts->sparse_in_int8 : layer_.layouts->in_int8;
  if (!kept) kept = std::make_shared<Int8Matrix>(layer_.weight, sparse);
  return *kept;
}

const Int8Matrix& CpuProduct::transposed_in_int8() const {
  const bool sparse = sparse_ == Sparse::kGradient;
  auto& kept = sparse ? layer_.layouts->sparse_transposed_in_int8
                      : layer_.layouts->transposed_in_int8;
  if (!kept)
    kept = std::make_shared<Int8Matrix>(Transposed(layer_.weight), sparse);
  return *kept;
}

int64_t CpuProduct::rows_at_once() const {
  const at::Tensor& weight = layer_.weight;
  const int64_t widest = sparse_ == Sparse::kInput
                             ? std::max(x_.size(1), weight.size(0))
                             : weight.size(0);
  // With fewer rows, BLAS would spend its time fetching the weight.
  const int64_t fewest =
      precision_ == Precision::kInt8
          ? 192
          : std::max<int64_t>(128, std::ranges::min(weight.sizes()));
  const int64_t most = std::max(fewest, kCachedValues / widest) * ThreadCount();
  const int64_t runs = (x_.size(0) + most - 1) / most;
  return (x_.size(0) + runs - 1) / runs;
}

void CpuProduct::Forward(int64_t first, const at::Tensor& y) const {
  const at::Tensor x = x_.narrow(0, first, y.size(0));
  if (precision_ == Precision::kInt8) {
    in_int8().Apply(x, y);
  } else if (sparse_ == Sparse::kInput) {
    SparseTimes(x, transposed(), y);
  } else if (precision_ == Precision::kBf16) {
    y.copy_(x.to(at::kBFloat16).mm(in_bf16().t()));
  } else {
    Multiply(x, transposed(), y);
  }
  if (narrow_.defined())
    Multiply(narrow_.narrow(0, first, y.size(0)), layer_.up.t(), y,
             /*adds=*/true);
}

void CpuProduct::StartGradients() {
  const at::Tensor& weight = layer_.weight;
  if (x_.requires_grad()) of_x_ = x_.new_empty(x_.sizes());
  if (weight.requires_grad()) {
    of_weight_ = x_.new_zeros(
        (sparse_ == Sparse::kInput ? transposed() : weight).sizes());
  }
  if (!narrow_.defined()) return;
  of_down_ = x_.new_zeros(layer_.down.sizes());
  of_up_ = x_.new_zeros({narrow_.size(1), weight.size(0)});
}

void CpuProduct::Backward(int64_t first, const at::Tensor& dy) {
  if (first == 0) StartGradients();
  const auto run = [&](const at::Tensor& all) {
    return all.narrow(0, first, dy.size(0));
  };
  const at::Tensor x = run(x_);
  if (of_x_.defined()) InputBackward(x, dy, run(of_x_));
  if (of_weight_.defined()) WeightBackward(x, dy);
  if (!narrow_.defined()) return;
  const at::Tensor of_narrow = Times(dy, layer_.up);
  Multiply(run(narrow_).t(), dy, of_up_, /*adds=*/true);
  Multiply(of_narrow.t(), x, of_down_, /*adds=*/true);
  if (of_x_.defined())
    Multiply(of_narrow, layer_.down, run(of_x_), /*adds=*/true);
}

void CpuProduct::InputBackward(const at::Tensor& x, const at::Tensor& dy,
                               const at::Tensor& dx) const {
  if (sparse_ == Sparse::kInput) {
    const float* weight = RowData(transposed());
    Cover(x, dy.size(1), /*by_columns=*/false, [&](auto& block, auto& product) {
      simd::TimesWhereSparse(block, product, RowData(dy), weight, RowData(dx));
    });
  } else if (precision_ == Precision::kInt8) {
    transposed_in_int8().Apply(dy, dx);
  } else if (sparse_ == Sparse::kGradient) {
    SparseTimes(dy, layer_.weight, dx);
  } else if (precision_ == Precision::kBf16) {
    dx.copy_(dy.to(at::kBFloat16).mm(in_bf16()));
  } else {
    Multiply(dy, layer_.weight, dx);
  }
}

void CpuProduct::WeightBackward(const at::Tensor& x,
                                const at::Tensor& dy) const {
  if (sparse_ == Sparse::kInput) {
    AddSparseOuter(x, dy, of_weight_);
  } else if (sparse_ == Sparse::kGradient) {
    AddSparseOuter(dy, x, of_weight_);
  } else if (precision_ == Precision::kBf16) {
    of_weight_.add_(dy.to(at::kBFloat16).t().mm(x.to(at::kBFloat16)));
  } else {
    Multiply(dy.t(), x, of_weight_, /*adds=*/true);
  }
}

std::vector<at::Tensor> CpuProduct::Gradients() const {
  const bool turned = sparse_ == Sparse::kInput && of_weight_.defined();
  const at::Tensor of_weight = turned ? Transposed(of_weight_) : of_weight_;
  if (!of_up_.defined()) return {of_x_, of_weight};
  return {of_x_, of_weight, of_down_, of_up_.t()};
}

}  // namespace tokendrop
