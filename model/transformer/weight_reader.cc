#include "model/transformer/weight_reader.h"

#include <algorithm>
#include <utility>

#include "model/weights/safetensors.h"
#include "model/weights/torch_file.h"

namespace tokendrop {

absl::StatusOr<TensorFile> OpenWeights(const std::string& path) {
  TD_ASSIGN_OR_RETURN(auto file, RandomAccessFile::Open(path));
  if (file->Read(0, 23).value_or("") == "version https://git-lfs") {
    return Invalid(
        path, " is a Git LFS pointer and not the weights; run git lfs pull");
  }
  return About(path, path.ends_with(".safetensors")
                         ? IndexSafetensors(std::move(file))
                         : IndexTorchFile(std::move(file)));
}

absl::StatusOr<WeightReader> ReaderOf(TensorFile file, const std::string& path,
                                      const std::vector<TensorSpec>& table) {
  Shapes shapes;
  for (const auto& [name, tensor] : file.tensors) shapes[name] = tensor.shape;
  TD_RETURN_IF_ERROR(About(path, CheckShapes(table, shapes)));
  // Tensors that share their values could make a small file fill all memory.
  std::map<const RandomAccessFile*, uint64_t> bytes;
  for (const auto& [name, tensor] : file.tensors) {
    bytes[tensor.shard ? tensor.shard.get() : file.file.get()] +=
        ValueCount(tensor.shape) * SizeOf(tensor.type);
  }
  for (const auto& [holder, needed] : bytes) {
    if (needed <= 2 * holder->size()) continue;
    return Invalid(path, ": its tensors need ", needed, " bytes but it has ",
                   holder->size());
  }
  return [file = std::move(file), path](const std::string& name, int64_t first,
                                        absl::Span<float> values) {
    TD_RETURN_IF_ERROR(
        About(path, file.Read(file.tensors.at(name), first, values)));
    return About(path, CheckFinite(name, values));
  };
}

WeightReader ReaderOf(const HostTensors& weights) {
  return [&weights](const std::string& name, int64_t first,
                    absl::Span<float> values) {
    std::copy_n(weights.at(name).values.begin() + first, values.size(),
                values.begin());
    return absl::OkStatus();
  };
}

absl::StatusOr<HostTensor> ReadTensor(const WeightReader& read,
                                      const TensorSpec& spec) {
  HostTensor tensor{.shape = spec.shape,
                    .values = std::vector<float>(ValueCount(spec.shape))};
  TD_RETURN_IF_ERROR(read(spec.name, 0, absl::MakeSpan(tensor.values)));
  return tensor;
}

}  // namespace tokendrop
