# C++ objects cross between a program and the plug-in, so the two must have been
# built from the same headers.
tokendrop_headers_reached(headers model/backends/plugin/gpu_plugin.h)
set(interface "${PROJECT_VERSION}")
foreach(header IN LISTS headers)
  file(READ "${PROJECT_SOURCE_DIR}/${header}" text)
  string(SHA256 interface "${interface}${text}")
endforeach()
set_source_files_properties(entry.cc loader.cc PROPERTIES
  COMPILE_DEFINITIONS TOKENDROP_GPU_INTERFACE="interface-${interface}")

tokendrop_library(tokendrop_gpu_loader
  SOURCES loader.cc
  PUBLIC tokendrop_backends
  PRIVATE ${CMAKE_DL_LIBS})
if(TOKENDROP_SLIM)
  return()
endif()

add_library(tokendrop-gpu MODULE entry.cc)
tokendrop_configure(tokendrop-gpu)
target_link_libraries(tokendrop-gpu PRIVATE tokendrop_aten tokendrop_card)
# Its copies of our code are its own, whatever the program exports.
target_link_options(tokendrop-gpu PRIVATE
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map" LINKER:-z,defs)
set_target_properties(tokendrop-gpu PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
