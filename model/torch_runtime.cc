#include "model/torch_runtime.h"

#include <ATen/Context.h>
#include <ATen/Parallel.h>
#include <malloc.h>

namespace tokendrop {

int CountGpus() {
  const at::CUDAHooksInterface& cuda = at::detail::getCUDAHooks();
  return cuda.hasCUDA() ? cuda.deviceCount() : 0;
}

const char* WhyNoGpu() {
  return at::detail::getCUDAHooks().hasCUDART()
             ? "no usable GPU was found"
             : "this build's LibTorch has no CUDA";
}

void ConfigureTorch(int threads) {
  at::set_num_threads(threads);
#ifdef __GLIBC__
  // By default glibc maps each large tensor afresh, and every step would fault
  // all its pages in again.
  // NOLINTBEGIN(concurrency-mt-unsafe): no other thread runs yet.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 512 << 20);
  // NOLINTEND(concurrency-mt-unsafe)
#endif
}

}  // namespace tokendrop
