# A profile says how far a target is optimised, and which headers come
# precompiled. Its targets share one copy of those, which only fits code that is
# compiled with the same options.
#
# Most of a file's time goes into the same templates as its neighbours', so each
# target is compiled as one unit. The names that are private to its files must
# therefore differ.

# Clang's precompiled headers hold the times of files, which defeats ccache.
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  set(CMAKE_DISABLE_PRECOMPILE_HEADERS ON)
endif()

file(CONFIGURE OUTPUT empty.cc CONTENT "")

# tokendrop_profile(NAME [OPTIONS ...] [LIBRARIES ...] HEADERS ...)
function(tokendrop_profile name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "OPTIONS;LIBRARIES;HEADERS")
  add_library(${name}_profile INTERFACE)
  # In one unit, GCC takes each source for a header, and so gives that warning.
  target_compile_options(${name}_profile INTERFACE
    ${arg_OPTIONS} $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
  target_link_libraries(${name}_profile INTERFACE
    absl::statusor Threads::Threads ${arg_LIBRARIES})
  if(NOT CMAKE_DISABLE_PRECOMPILE_HEADERS)
    add_library(${name}_headers OBJECT EXCLUDE_FROM_ALL "${PROJECT_BINARY_DIR}/empty.cc")
    target_include_directories(${name}_headers PRIVATE "${PROJECT_SOURCE_DIR}")
    target_link_libraries(${name}_headers PRIVATE ${name}_profile)
    target_precompile_headers(${name}_headers PRIVATE ${arg_HEADERS})
  endif()
endfunction()

# The profile `own` leaves a target to its own options, and its files apart.
function(tokendrop_use_profile target name)
  if(name STREQUAL "own")
    return()
  endif()
  target_link_libraries(${target} PRIVATE ${name}_profile)
  # Relocatable, or the checkout's path would be in ccache's keys.
  set_target_properties(${target} PROPERTIES
    UNITY_BUILD ${TOKENDROP_UNITY} UNITY_BUILD_BATCH_SIZE 0 UNITY_BUILD_RELOCATABLE ON)
  if(TARGET ${name}_headers)
    target_precompile_headers(${target} REUSE_FROM ${name}_headers)
  endif()
  # A program would get -fPIE, which the precompiled header does not fit.
  get_target_property(type ${target} TYPE)
  if(type STREQUAL "EXECUTABLE")
    set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE OFF)
    target_compile_options(${target} PRIVATE -fPIC)
  endif()
endfunction()

# In brackets, which also keeps the checkout's path out.
set(common <cmake/common_headers.h>)
if(CMAKE_CXX_FLAGS MATCHES "-fsanitize=thread")
  list(PREPEND common <cmake/packaged_layouts.h>)
endif()

# The default: what runs for each sentence or step.
tokendrop_profile(hot HEADERS ${common})

# What runs once for each command or file. Not less than -O1: its copies of
# std::string's functions may serve the whole process.
tokendrop_profile(cold OPTIONS -O1 HEADERS ${common})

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
