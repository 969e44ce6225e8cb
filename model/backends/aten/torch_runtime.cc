#include "model/backends/aten/torch_runtime.h"

#include <ATen/Parallel.h>
#include <malloc.h>

namespace tokendrop {

void ConfigureTorch(int threads) {
  at::set_num_threads(threads);
#ifdef __GLIBC__
  // By default glibc maps each large tensor afresh, and every step would fault
  // all its pages in again.
  // NOLINTBEGIN(concurrency-mt-unsafe): glibc takes a lock.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 512 << 20);
  // NOLINTEND(concurrency-mt-unsafe)
#endif
}

}  // namespace tokendrop
