#ifndef TOKENDROP_MODEL_HUGGINGFACE_FOLDER_WEIGHTS_H_
#define TOKENDROP_MODEL_HUGGINGFACE_FOLDER_WEIGHTS_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "model/transformer/config.h"
#include "model/weights/tensor_file.h"

// The weights of a Hugging Face folder, of any family.
namespace tokendrop {

struct FolderWeights {
  std::string path;  // For messages: the file, or the index of its shards.
  TensorFile file;
};

// Takes safetensors or PyTorch's format, each as one file or in shards.
absl::StatusOr<FolderWeights> OpenFolderWeights(const std::string& folder);

// Leaves a tied tensor under `name` alone, whichever of its names it has.
absl::Status Tie(const std::string& name,
                 const std::vector<std::string>& aliases, TensorFile& file);

// As Tie for one alias, but one with other values stays, and gives false.
absl::StatusOr<bool> TryToTie(const std::string& name, const std::string& alias,
                              TensorFile& file);

// The tensors must have our names by now. Like transformers, it takes a missing
// output bias for zeros.
absl::StatusOr<WeightReader> ReaderOf(FolderWeights weights,
                                      const ModelConfig& config);

}  // namespace tokendrop

#endif  // TOKENDROP_MODEL_HUGGINGFACE_FOLDER_WEIGHTS_H_
