# A profile says how far a target is optimised, and which headers come
# precompiled. Its targets share one copy of those, which only fits code that is
# compiled with the same options.

# Clang's precompiled headers hold the times of files, which defeats ccache.
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  set(CMAKE_DISABLE_PRECOMPILE_HEADERS ON)
endif()

file(CONFIGURE OUTPUT empty.cc CONTENT "")

# tokendrop_profile(NAME [OPTIONS ...] [LIBRARIES ...] [HEADERS ...])
function(tokendrop_profile name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "OPTIONS;LIBRARIES;HEADERS")
  add_library(${name}_profile INTERFACE)
  target_compile_options(${name}_profile INTERFACE ${arg_OPTIONS})
  target_link_libraries(${name}_profile INTERFACE
    absl::statusor Threads::Threads ${arg_LIBRARIES})
  if(arg_HEADERS AND NOT CMAKE_DISABLE_PRECOMPILE_HEADERS)
    add_library(${name}_headers OBJECT EXCLUDE_FROM_ALL "${PROJECT_BINARY_DIR}/empty.cc")
    target_include_directories(${name}_headers PRIVATE "${PROJECT_SOURCE_DIR}")
    target_link_libraries(${name}_headers PRIVATE ${name}_profile)
    target_precompile_headers(${name}_headers PRIVATE ${arg_HEADERS})
  endif()
endfunction()

function(tokendrop_use_profile target name)
  target_link_libraries(${target} PRIVATE ${name}_profile)
  if(TARGET ${name}_headers)
    target_precompile_headers(${target} REUSE_FROM ${name}_headers)
  endif()
endfunction()

# In brackets, or the checkout's path would be in ccache's keys.
set(common <cmake/common_headers.h>)

# The default: what runs for each sentence or step.
tokendrop_profile(hot HEADERS ${common})

# What runs once for each command or file. Not less than -O1: its copies of
# std::string's functions may serve the whole process.
tokendrop_profile(cold OPTIONS -O1 HEADERS ${common})

# For a target with options of its own.
tokendrop_profile(own)

if(NOT TOKENDROP_SLIM)
  tokendrop_profile(autograd
    LIBRARIES OpenMP::OpenMP_CXX ${TORCH_LIBRARIES}
    HEADERS ${common} <ATen/core/Tensor.h>)
endif()

if(TOKENDROP_TESTS)
  # Optimising test bodies costs more time than it saves.
  tokendrop_profile(test
    OPTIONS -O0
    LIBRARIES GTest::gmock
    HEADERS ${common} <gmock/gmock.h>)
endif()
