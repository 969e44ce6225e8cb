#ifndef TOKENDROP_TESTING_SUPPORT_FUZZ_TENSOR_FILE_H_
#define TOKENDROP_TESTING_SUPPORT_FUZZ_TENSOR_FILE_H_

#include <cstddef>
#include <cstdint>

#include "absl/log/absl_check.h"
#include "model/weights/tensor_file.h"
#include "testing/support/memory_file.h"

namespace tokendrop {

// Every tensor of an index that `make_index` accepts must be readable, and no
// larger than the file.
template <typename MakeIndex>
int FuzzTensorFile(const uint8_t* data, size_t size, MakeIndex make_index) {
  const MemoryFile input(data, size);
  const absl::StatusOr<TensorFile> index =
      make_index(*RandomAccessFile::Open(input.path()));
  if (!index.ok()) return 0;
  for (const auto& [name, tensor] : index->tensors) {
    const absl::StatusOr<HostTensor> values = index->Read(tensor);
    ABSL_CHECK_OK(values.status());
    ABSL_CHECK_LE(values->values.size() * SizeOf(tensor.type), size);
  }
  return 0;
}

}  // namespace tokendrop

#endif  // TOKENDROP_TESTING_SUPPORT_FUZZ_TENSOR_FILE_H_
