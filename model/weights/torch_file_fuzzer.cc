#include "model/weights/torch_file.h"
#include "testing/support/fuzz_tensor_file.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  return tokendrop::FuzzTensorFile(data, size, tokendrop::IndexTorchFile);
}
