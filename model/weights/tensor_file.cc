#include "model/weights/tensor_file.h"

#include <bit>
#include <limits>

namespace tokendrop {
namespace {

static_assert(std::endian::native == std::endian::little,
              "files of tensors are little-endian");

float ValueAt(std::string_view bytes, ValueType type, uint64_t index) {
  const auto bits = static_cast<uint32_t>(
      LittleEndian(bytes.substr(index * SizeOf(type), SizeOf(type))));
  if (type == ValueType::kF16)
    return std::bit_cast<_Float16>(static_cast<uint16_t>(bits));
  return std::bit_cast<float>(type == ValueType::kBf16 ? bits << 16 : bits);
}

// Where the value that is `number` in row-major order is stored.
uint64_t PlaceOf(const StoredTensor& tensor, int64_t number) {
  uint64_t place = 0;
  for (size_t d = tensor.shape.size(); d > 0; --d) {
    place += number % tensor.shape[d - 1] * tensor.strides[d - 1];
    number /= tensor.shape[d - 1];
  }
  return place;
}

}  // namespace

absl::StatusOr<uint64_t> StoredSize(const StoredTensor& tensor) {
  const bool strided = !tensor.strides.empty();
  bool impossible = tensor.shape.size() > kMostDimensions ||
                    (strided && tensor.strides.size() != tensor.shape.size());
  int64_t count = 1;
  int64_t span = 1;
  for (size_t d = 0; d < tensor.shape.size() && !impossible; ++d) {
    const int64_t extent = tensor.shape[d];
    const int64_t stride = strided ? tensor.strides[d] : 0;
    int64_t reach = 0;
    impossible = extent < 0 || stride < 0 ||
                 __builtin_mul_overflow(count, extent, &count) ||
                 __builtin_mul_overflow(extent - 1, stride, &reach) ||
                 __builtin_add_overflow(span, reach, &span);
  }
  if (!strided || count == 0) span = count;
  if (impossible || span > std::numeric_limits<int64_t>::max() / 4) {
    return Invalid("its shape is impossible");
  }
  if (count > span) return Invalid("it has more values than it stores");
  return span * SizeOf(tensor.type);
}

absl::Status TensorFile::Read(const StoredTensor& tensor, int64_t first,
                              absl::Span<float> values) const {
  const RandomAccessFile& from = tensor.shard ? *tensor.shard : *file;
  const uint64_t size = SizeOf(tensor.type);
  const bool strided = !tensor.strides.empty();
  if (!strided && tensor.type == ValueType::kF32) {
    return from.ReadInto(
        tensor.offset + first * size,
        {reinterpret_cast<char*>(values.data()), values.size() * size});
  }
  TD_ASSIGN_OR_RETURN(const uint64_t whole, StoredSize(tensor));
  TD_ASSIGN_OR_RETURN(
      const std::string bytes,
      strided ? from.Read(tensor.offset, whole)
              : from.Read(tensor.offset + first * size, values.size() * size));
  for (int64_t i = 0; i < std::ssize(values); ++i) {
    values[i] =
        ValueAt(bytes, tensor.type, strided ? PlaceOf(tensor, first + i) : i);
  }
  return absl::OkStatus();
}

absl::StatusOr<HostTensor> TensorFile::Read(const StoredTensor& tensor) const {
  HostTensor result{.shape = tensor.shape,
                    .values = std::vector<float>(ValueCount(tensor.shape))};
  TD_RETURN_IF_ERROR(Read(tensor, 0, absl::MakeSpan(result.values)));
  return result;
}

}  // namespace tokendrop
