#include "model/safetensors.h"

#include <bit>
#include <cstdint>
#include <cstring>
#include <utility>
#include <vector>

#include "core/json_fields.h"
#include "core/sha256.h"

namespace tokendrop {
namespace {

static_assert(std::endian::native == std::endian::little,
              "safetensors files are little-endian");

constexpr const char* kMetadataKey = "__metadata__";
constexpr const char* kChecksumKey = "data_sha256";
constexpr uint64_t kMaxHeaderBytes = 32 << 20;

std::string_view BytesOf(const HostTensor& tensor) {
  return {reinterpret_cast<const char*>(tensor.values.data()),
          tensor.values.size() * sizeof(float)};
}

// `unclaimed` counts the bytes of `data` that no tensor has taken yet, so that
// overlapping tensors cannot multiply the file's size.
absl::StatusOr<HostTensor> ParseTensor(const Json& entry, std::string_view data,
                                       uint64_t& unclaimed) {
  HostTensor tensor;
  std::string type;
  std::vector<uint64_t> offsets;
  JsonFields fields(entry);
  fields.Read("dtype", type);
  fields.Read("shape", tensor.shape);
  fields.Read("data_offsets", offsets);
  TD_RETURN_IF_ERROR(fields.status());
  if (type != "F32") return Invalid("its type is ", type, ", not F32");
  if (offsets.size() != 2 || offsets[0] > offsets[1]) {
    return Invalid("its data_offsets are not a range");
  }
  if (offsets[1] > data.size()) {
    return Invalid("it ends after the end of the file, which is truncated");
  }
  uint64_t size = sizeof(float);
  for (const int64_t extent : tensor.shape) {
    if (extent < 0 || __builtin_mul_overflow(size, extent, &size)) {
      return Invalid("its shape is impossible");
    }
  }
  if (size != offsets[1] - offsets[0]) {
    return Invalid("its shape needs ", size, " bytes but it has ",
                   offsets[1] - offsets[0]);
  }
  if (size > unclaimed) return Invalid("it overlaps another tensor");
  unclaimed -= size;
  tensor.values.resize(size / sizeof(float));
  if (size > 0) std::memcpy(tensor.values.data(), &data[offsets[0]], size);
  return tensor;
}

}  // namespace

std::string Serialize(const Safetensors& contents) {
  Json header = {{kMetadataKey, contents.metadata}};
  Sha256 checksum;
  size_t offset = 0;
  for (const auto& [name, tensor] : contents.tensors) {
    const std::string_view data = BytesOf(tensor);
    header[name] = {{"dtype", "F32"},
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
  for (const auto& [name, tensor] : contents.tensors) bytes += BytesOf(tensor);
  return bytes;
}

absl::StatusOr<Safetensors> ParseSafetensors(std::string_view bytes) {
  uint64_t header_size = 0;
  if (bytes.size() >= 8) std::memcpy(&header_size, bytes.data(), 8);
  if (header_size == 0 || header_size > kMaxHeaderBytes ||
      header_size > bytes.size() - 8) {
    return Invalid("truncated, or not a safetensors file");
  }
  TD_ASSIGN_OR_RETURN(
      const Json header,
      About("its header", ParseJson(bytes.substr(8, header_size))));
  if (!header.is_object()) return Invalid("its header is not a JSON object");

  const std::string_view data = bytes.substr(8 + header_size);
  uint64_t unclaimed = data.size();
  Safetensors contents;
  for (const auto& [name, entry] : header.items()) {
    if (name != kMetadataKey) {
      TD_ASSIGN_OR_RETURN(
          contents.tensors[name],
          About("tensor " + name, ParseTensor(entry, data, unclaimed)));
      continue;
    }
    JsonFields fields(entry);
    for (const auto& item : entry.items()) {
      fields.Read(item.key(), contents.metadata[item.key()]);
    }
    TD_RETURN_IF_ERROR(About("its metadata", fields.status()));
  }
  const auto checksum = contents.metadata.extract(kChecksumKey);
  if (checksum && checksum.mapped() != Sha256Of(data)) {
    return Invalid("damaged: its data do not match their checksum");
  }
  return contents;
}

}  // namespace tokendrop
