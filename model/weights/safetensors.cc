#include "model/weights/safetensors.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>
#include <vector>

#include "base/json_fields.h"
#include "base/sha256.h"

namespace tokendrop {
namespace {

constexpr const char* kMetadataKey = "__metadata__";
constexpr const char* kChecksumKey = "data_sha256";
constexpr uint64_t kMaxHeaderBytes = 32 << 20;

std::string_view BytesOf(const HostTensor& tensor) {
  return {reinterpret_cast<const char*>(tensor.values.data()),
          tensor.values.size() * sizeof(float)};
}

std::string HalvesOf(const HostTensor& tensor) {
  std::vector<_Float16> halves(tensor.values.size());
  std::ranges::transform(tensor.values, halves.begin(), [](float value) {
    return static_cast<_Float16>(value);
  });
  return {reinterpret_cast<const char*>(halves.data()),
          halves.size() * sizeof(_Float16)};
}

// The part of the file after its header.
struct Data {
  uint64_t offset;
  uint64_t size;
  // What no tensor has taken yet, so that overlapping tensors cannot multiply
  // the file's size.
  uint64_t unclaimed;
};

absl::StatusOr<StoredTensor> ParseTensor(const Json& entry, Data& data) {
  StoredTensor tensor;
  std::vector<uint64_t> offsets;
  JsonFields fields(entry);
  fields.Read("dtype", kValueTypeNames, tensor.type);
  fields.Read("shape", tensor.shape);
  fields.Read("data_offsets", offsets);
  TD_RETURN_IF_ERROR(fields.status());
  if (offsets.size() != 2 || offsets[0] > offsets[1]) {
    return Invalid("its data_offsets are not a range");
  }
  if (offsets[1] > data.size) {
    return Invalid("it ends after the end of the file, which is truncated");
  }
  TD_ASSIGN_OR_RETURN(const uint64_t size, StoredSize(tensor));
  if (size != offsets[1] - offsets[0]) {
    return Invalid("its shape needs ", size, " bytes but it has ",
                   offsets[1] - offsets[0]);
  }
  if (size > data.unclaimed) return Invalid("it overlaps another tensor");
  data.unclaimed -= size;
  tensor.offset = data.offset + offsets[0];
  return tensor;
}

absl::Status CheckChecksum(const RandomAccessFile& file, uint64_t offset,
                           const std::string& expected) {
  constexpr uint64_t kBlock = 1 << 16;
  Sha256 checksum;
  for (; offset < file.size(); offset += kBlock) {
    TD_ASSIGN_OR_RETURN(
        const std::string block,
        file.Read(offset, std::min(kBlock, file.size() - offset)));
    checksum.Add(block);
  }
  if (checksum.Finish() == expected) return absl::OkStatus();
  return Invalid("damaged: its data do not match their checksum");
}

// `bytes_of` gives a tensor's values in `type`.
template <typename Bytes>
std::string SerializeAs(const Safetensors& contents, ValueType type,
                        Bytes (*bytes_of)(const HostTensor&)) {
  Json header = {{kMetadataKey, contents.metadata}};
  Sha256 checksum;
  size_t offset = 0;
  for (const auto& [name, tensor] : contents.tensors) {
    const Bytes data = bytes_of(tensor);
    header[name] = {{"dtype", kValueTypeNames.Name(type)},
                    {"shape", tensor.shape},
                    {"data_offsets", {offset, offset + data.size()}}};
    checksum.Add(data);
    offset += data.size();
  }
  header[kMetadataKey][kChecksumKey] = checksum.Finish();

  std::string text = DumpJson(header);
  text.resize((text.size() + 7) / 8 * 8, ' ');  // Aligns the data.
  const uint64_t header_size = text.size();
  std::string bytes(reinterpret_cast<const char*>(&header_size), 8);
  bytes.reserve(8 + header_size + offset);
  bytes += text;
  for (const auto& [name, tensor] : contents.tensors) bytes += bytes_of(tensor);
  return bytes;
}

}  // namespace

std::string Serialize(const Safetensors& contents) {
  return SerializeAs(contents, ValueType::kF32, BytesOf);
}

std::string SerializeInHalves(const Safetensors& contents) {
  constexpr float kLargestHalf = 65504;
  for (const auto& [name, tensor] : contents.tensors) {
    for (const float value : tensor.values) {
      if (std::abs(value) > kLargestHalf) return Serialize(contents);
    }
  }
  return SerializeAs(contents, ValueType::kF16, HalvesOf);
}

absl::StatusOr<TensorFile> IndexSafetensors(
    std::shared_ptr<const RandomAccessFile> file) {
  const uint64_t header_size = LittleEndian(file->Read(0, 8).value_or(""));
  if (header_size == 0 || header_size > kMaxHeaderBytes ||
      !file->Holds(8, header_size)) {
    return Invalid("truncated, or not a safetensors file");
  }
  TD_ASSIGN_OR_RETURN(const std::string text, file->Read(8, header_size));
  TD_ASSIGN_OR_RETURN(const Json header, About("its header", ParseJson(text)));
  if (!header.is_object()) return Invalid("its header is not a JSON object");

  const uint64_t data_size = file->size() - 8 - header_size;
  Data data{
      .offset = 8 + header_size, .size = data_size, .unclaimed = data_size};
  TensorFile index{.file = std::move(file)};
  for (const auto& [name, entry] : header.items()) {
    if (name != kMetadataKey) {
      TD_ASSIGN_OR_RETURN(index.tensors[name],
                          About("tensor " + name, ParseTensor(entry, data)));
      continue;
    }
    JsonFields fields(entry);
    for (const auto& item : entry.items()) {
      fields.Read(item.key(), index.metadata[item.key()]);
    }
    TD_RETURN_IF_ERROR(About("its metadata", fields.status()));
  }
  if (const auto checksum = index.metadata.extract(kChecksumKey)) {
    TD_RETURN_IF_ERROR(
        CheckChecksum(*index.file, data.offset, checksum.mapped()));
  }
  return index;
}

absl::StatusOr<Safetensors> LoadSafetensors(const std::string& path) {
  TD_ASSIGN_OR_RETURN(auto file, RandomAccessFile::Open(path));
  TD_ASSIGN_OR_RETURN(const TensorFile index,
                      About(path, IndexSafetensors(std::move(file))));
  Safetensors contents{.metadata = index.metadata};
  for (const auto& [name, tensor] : index.tensors) {
    TD_ASSIGN_OR_RETURN(contents.tensors[name],
                        About(path, index.Read(tensor)));
  }
  return contents;
}

}  // namespace tokendrop
