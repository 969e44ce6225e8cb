tokendrop_library(tokendrop_backends
  SOURCES compare_decoders.cc
  PUBLIC tokendrop_transformer)

if(NOT TOKENDROP_SLIM)
  add_subdirectory(aten)
endif()
add_subdirectory(cpu)
add_subdirectory(cuda)
add_subdirectory(plugin)
