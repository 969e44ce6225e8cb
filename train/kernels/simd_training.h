#ifndef TOKENDROP_TRAIN_KERNELS_SIMD_TRAINING_H_
#define TOKENDROP_TRAIN_KERNELS_SIMD_TRAINING_H_

#include <cstddef>
#include <cstdint>

#include "base/token_id.h"

// The arithmetic of FusedKernels, with its gradients, on plain arrays. Every
// array of a call but the bias, the norm's weight and a product's factors is
// laid out as its Block.
namespace tokendrop::simd {

// Rows `first` to `end` of a dense matrix.
struct Block {
  size_t first = 0;
  size_t end = 0;
  size_t width = 0;
};

// Which values are kept is a hash of `key` and their place, so the backward
// pass needs no stored mask.
struct Dropout {
  float rate = 0;
  uint64_t key = 0;
};

// y = Dropout(y + bias) + residual, or relu(y + bias).
struct Epilogue {
  bool relu = false;
  Dropout dropout;
  const float* bias = nullptr;
  const float* residual = nullptr;  // May be null.
};

// Returns how many values a ReLU left above zero.
size_t FinishLinear(const Block& block, const Epilogue& epilogue, float* y);

struct EpilogueGradient {
  bool relu = false;
  Dropout dropout;
  const float* y = nullptr;
  const float* dy = nullptr;
  float* product = nullptr;  // Gets the block's rows alone. May be null.
  float* bias = nullptr;     // Is added to.
};
void FinishLinearBackward(const Block& block, const EpilogueGradient& gradient);

struct Normalization {
  const float* weight = nullptr;
  float epsilon = 0;
  bool centres = true;  // If not, it is T5's root mean square norm.
};
void LayerNorm(const Block& block, const float* x, const Normalization& norm,
               const float* bias, float* y);

struct LayerNormGradient {
  const float* dy = nullptr;
  float* x = nullptr;
  float* weight = nullptr;  // This and the next are added to.
  float* bias = nullptr;
};
void LayerNormBackward(const Block& block, const float* x,
                       const Normalization& norm,
                       const LayerNormGradient& gradient);

// Returns the summed, label-smoothed cross-entropy of `logits` + `bias`, and
// turns the logits into its gradient, whose rows it adds to `bias_gradient`.
struct SoftmaxLossCall {
  float* logits = nullptr;
  const float* bias = nullptr;
  const TokenId* labels = nullptr;
  float smoothing = 0;
  float* bias_gradient = nullptr;
};
double SoftmaxLoss(const Block& block, const SoftmaxLossCall& call);

// Turns each value whose size is under `least` into 0 or into that size, with
// the chances that keep its mean. They follow from `key` and its place.
struct Thinning {
  float least = 0;
  uint64_t key = 0;
};
void Thin(const Block& block, const Thinning& thinning, float* x);

// y [R, W] = a [R, D] b [D, W], where `a` may lie transposed.
struct DenseProduct {
  const float* a = nullptr;
  size_t a_row_stride = 0;
  size_t a_column_stride = 0;
  const float* b = nullptr;
  size_t depth = 0;   // D
  bool adds = false;  // To y, instead of replacing it.
};
void DenseTimes(const Block& block, const DenseProduct& product, float* y);

// True where we use AVX-512 and MKL does not: on processors other than Intel's.
bool DenseTimesBeatsBlas();

// Products with a dense array `sparse` [R, F] that is mostly zeros, which they
// skip. Each takes the rows of its Block, and columns `first` to `end`.
struct SparseProduct {
  const float* sparse = nullptr;
  size_t first = 0;
  size_t end = 0;
  size_t depth = 0;  // D
};

// y [R, D] = sparse weight [F, D], added to y unless `first` is 0.
void SparseTimes(const Block& block, const SparseProduct& product,
                 const float* weight, float* y);

// sums [F, D] += sparse' x [R, D].
void AddSparseOuter(const Block& block, const SparseProduct& product,
                    const float* x, float* sums);

// y [R, F] = x [R, D] weight' where `sparse` is not zero, and 0 elsewhere.
void TimesWhereSparse(const Block& block, const SparseProduct& product,
                      const float* x, const float* weight, float* y);

// One sentence's attention. The arrays start at its first row, and a row of
// keys is 2 * `width` long: the key, then the value.
struct SentenceAttention {
  size_t query_count = 0;
  size_t key_count = 0;
  size_t width = 0;
  size_t heads = 0;
  bool causal = false;
  const float* queries = nullptr;
  const float* keys = nullptr;
  float scale = 1;  // Of the scores.

  // Null, or [heads, 2 * reach + 1]: what is added to a score, by the place of
  // the key less that of the query.
  const float* bias = nullptr;
  size_t reach = 0;
};
void AttendSentence(const SentenceAttention& sentence, float* y);

struct AttentionGradient {
  const float* dy = nullptr;
  float* queries = nullptr;
  float* keys = nullptr;
  float* bias = nullptr;  // Is added to. May be null.
};
void AttendSentenceBackward(const SentenceAttention& sentence,
                            const AttentionGradient& gradient);

}  // namespace tokendrop::simd

#endif  // TOKENDROP_TRAIN_KERNELS_SIMD_TRAINING_H_
