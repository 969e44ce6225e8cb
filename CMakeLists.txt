cmake_minimum_required(VERSION 3.25)
project(tokendrop VERSION 0.1.0 LANGUAGES C CXX)

include(CMakeDependentOption)
option(TOKENDROP_SLIM "Build only the server and client for CPUs, without LibTorch" OFF)
cmake_dependent_option(TOKENDROP_TESTS "Build the tests" ON "NOT TOKENDROP_SLIM" OFF)
option(TOKENDROP_FUZZERS "Link the fuzzers with libFuzzer; needs Clang" OFF)
option(TOKENDROP_UNITY "Compile the files of each library as one unit" ON)
option(TOKENDROP_WERROR "Treat compiler warnings as errors" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

include(cmake/dependencies.cmake)
include(cmake/targets.cmake)
include(cmake/profiles.cmake)
include(cmake/header_libraries.cmake)

foreach(folder
    base api text formats model eval engine proto flags server client testing bench)
  add_subdirectory(${folder})
endforeach()
if(NOT TOKENDROP_SLIM)
  add_subdirectory(train)
endif()

include(cmake/install.cmake)
