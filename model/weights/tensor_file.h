#ifndef TOKENDROP_MODEL_WEIGHTS_TENSOR_FILE_H_
#define TOKENDROP_MODEL_WEIGHTS_TENSOR_FILE_H_

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "base/names.h"
#include "model/weights/host_tensor.h"
#include "model/weights/random_access_file.h"

namespace tokendrop {

inline constexpr size_t kMostDimensions = 8;

enum class ValueType : uint8_t { kF32, kF16, kBf16 };
inline constexpr EnumNames<ValueType, 3> kValueTypeNames{
    "type", {"F32", "F16", "BF16"}};

inline uint64_t SizeOf(ValueType type) {
  return type == ValueType::kF32 ? 4 : 2;
}

// Where a tensor's values lie in a file.
struct StoredTensor {
  ValueType type = ValueType::kF32;
  std::vector<int64_t> shape;
  std::vector<int64_t> strides;  // In values. Empty means row-major.
  uint64_t offset = 0;           // In bytes.
  std::shared_ptr<const RandomAccessFile> shard;  // If not in the index's file.

  bool operator==(const StoredTensor&) const = default;
};

// The bytes from `tensor`'s first value to the end of its last. Refuses
// impossible shapes, and views that have more values than they store.
absl::StatusOr<uint64_t> StoredSize(const StoredTensor& tensor);

// The index of a file of tensors. Whoever makes one checks that each tensor
// lies within the file; several may share their values.
struct TensorFile {
  std::shared_ptr<const RandomAccessFile> file;
  std::map<std::string, StoredTensor> tensors;
  std::map<std::string, std::string> metadata;

  // Fills `values` with those of `tensor` from number `first` on.
  absl::Status Read(const StoredTensor& tensor, int64_t first,
                    absl::Span<float> values) const;

  absl::StatusOr<HostTensor> Read(const StoredTensor& tensor) const;
};

}  // namespace tokendrop

#endif  // TOKENDROP_MODEL_WEIGHTS_TENSOR_FILE_H_
