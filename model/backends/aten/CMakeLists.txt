tokendrop_library(tokendrop_aten
  SOURCES
    aten_decoders.cc aten_kernels.cc padded_attention.cc tensors.cc torch_runtime.cc
  PUBLIC tokendrop_backends
  PRIVATE ${TORCH_LIBRARIES})
