#ifndef TOKENDROP_MODEL_SIMD_H_
#define TOKENDROP_MODEL_SIMD_H_

#include <cstddef>

#include "model/config.h"
#include "model/rows.h"

// The arithmetic of CpuKernels on plain row-major arrays, in the widest vector
// instructions that this CPU has. Every sum runs in an order that depends only
// on the row's own data.
namespace tokendrop::simd {

// Packed weights are [ceil(out / PanelWidth()), in, PanelWidth()], filled up
// with zeros.
size_t PanelWidth();

struct LinearCall {
  const float* x;         // [rows, in]
  const float* panels;    // Packed.
  const float* bias;      // [out]
  const float* residual;  // [rows, out], or null
  float* y;               // [rows, out]
  size_t rows;
  size_t in;
  size_t out;
  Activation activation;
};
void Linear(const LinearCall& call);

struct NormalizeCall {
  const float* x;  // [rows, width]
  const float* weight;
  const float* bias;
  float* y;
  size_t rows;
  size_t width;
  float epsilon;
};
void Normalize(const NormalizeCall& call);

struct AttendCall {
  const AttentionPlan* plan;
  const float* queries;  // [rows, width]
  const float* keys;     // [any, 2 * width]: keys, then values
  float* y;              // [rows, width]
  size_t width;
  size_t heads;
};
void Attend(const AttendCall& call);

// log(sum(exp(x))).
float LogSumExp(const float* x, size_t size);

// The `count` largest of `x`, largest first; equal ones by index.
void Largest(const float* x, size_t size, size_t count, Candidate* best);

}  // namespace tokendrop::simd

#endif  // TOKENDROP_MODEL_SIMD_H_
