# The CPU's kernels and their portable tests, with no library but Abseil, Highway
# and nlohmann/json. `./run arm-check` cross-compiles them so.

set(TOKENDROP_SLIM ON)
set(TOKENDROP_TESTS OFF)
set(CMAKE_DISABLE_PRECOMPILE_HEADERS ON)  # Too few files would share them.

set(THREADS_PREFER_PTHREAD_FLAG ON)
find_package(Threads REQUIRED)
find_package(absl CONFIG REQUIRED)
find_package(hwy CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
enable_testing()

# A folder whose headers come before those of the libraries found.
include_directories(SYSTEM ${TOKENDROP_FIRST_HEADERS})

include(cmake/targets.cmake)
include(cmake/profiles.cmake)

# Of the libraries below them, only what the kernels call.
add_library(tokendrop_api INTERFACE)
target_link_libraries(tokendrop_api INTERFACE
  absl::absl_check absl::span absl::statusor absl::strings
  nlohmann_json::nlohmann_json Threads::Threads)
tokendrop_library(tokendrop_backends PROFILE cold
  SOURCES model/transformer/tensor_table.cc
  PUBLIC tokendrop_api)

add_subdirectory(model/backends/cpu)
add_subdirectory(train/kernels)
tokendrop_program(machine-peak PROFILE own
  SOURCES bench/machine_peak.cc
  LIBRARIES hwy::hwy tokendrop_cpu)
