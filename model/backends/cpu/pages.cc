#include "model/backends/cpu/pages.h"

#include <sys/mman.h>

#include <algorithm>
#include <new>

namespace tokendrop {

Pages::~Pages() {
  if (data_ != nullptr) munmap(data_, size_);
}

void Pages::Reserve(size_t bytes) {
  if (bytes <= size_) return;
  // Linux aligns a mapping for huge pages if its size is a multiple of one.
  constexpr size_t kHugePage = 2 << 20;
  const size_t unit = bytes < kHugePage ? 1 << 16 : kHugePage;
  bytes = (std::max(bytes, 2 * size_) + unit - 1) / unit * unit;
  void* data = data_ == nullptr ? mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
                                : mremap(data_, size_, bytes, MREMAP_MAYMOVE);
  if (data == MAP_FAILED) throw std::bad_alloc();
  madvise(data, bytes, MADV_HUGEPAGE);  // Only advice, so failure is no error.
  data_ = data;
  size_ = bytes;
}

}  // namespace tokendrop
