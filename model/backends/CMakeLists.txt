tokendrop_library(tokendrop_backends
  SOURCES compare_decoders.cc
  PUBLIC tokendrop_transformer)

add_subdirectory(aten)
add_subdirectory(cpu)
add_subdirectory(cuda)
