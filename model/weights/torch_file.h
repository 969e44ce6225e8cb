#ifndef TOKENDROP_MODEL_WEIGHTS_TORCH_FILE_H_
#define TOKENDROP_MODEL_WEIGHTS_TORCH_FILE_H_

#include <memory>

#include "absl/status/statusor.h"
#include "model/weights/tensor_file.h"

namespace tokendrop {

// Indexes a dictionary of tensors that Python's torch.save wrote, as a zip
// archive or in the layout from before PyTorch 1.6. Nothing in it is executed.
absl::StatusOr<TensorFile> IndexTorchFile(
    std::shared_ptr<const RandomAccessFile> file);

}  // namespace tokendrop

#endif  // TOKENDROP_MODEL_WEIGHTS_TORCH_FILE_H_
