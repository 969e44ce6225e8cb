tokendrop_library(tokendrop_aten
  SOURCES aten_decoders.cc aten_kernels.cc padded_attention.cc
  PUBLIC tokendrop_checkpoint tokendrop_tensors
  PRIVATE ${TORCH_LIBRARIES})
