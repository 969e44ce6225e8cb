# The kinds of target, with the settings that all of our code shares.

# The packaged Abseil is built with NDEBUG, and its Mutex links only with it.
add_compile_definitions(NDEBUG)

# Position-independent code is then inlined as any other.
add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-fno-semantic-interposition>)

# On Arm, `char` would have no sign, and products would be fused into sums, so
# that a seed would give other numbers than on x86.
if(NOT CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-fsigned-char;-ffp-contract=off>")
endif()

# GCC would spend a tenth of its time on collecting its garbage.
add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,GNU>:--param=ggc-min-heapsize=524288>)

# tokendrop_configure(TARGET [PROFILE]); see cmake/profiles.cmake.
function(tokendrop_configure target)
  set(profile ${ARGN})
  if(NOT profile)
    set(profile hot)
  endif()
  tokendrop_use_profile(${target} ${profile})
  target_include_directories(${target} PUBLIC "${PROJECT_SOURCE_DIR}")
  # Options structs are built by naming only the fields that matter.
  set(warnings -Wall -Wextra -Wno-missing-field-initializers
    $<$<BOOL:${TOKENDROP_WERROR}>:-Werror>)
  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:${warnings}>")
endfunction()

# tokendrop_library(NAME [PROFILE name] SOURCES ... [PUBLIC libraries] [PRIVATE libraries])
function(tokendrop_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" PROFILE "SOURCES;PUBLIC;PRIVATE")
  add_library(${name} STATIC ${arg_SOURCES})
  tokendrop_configure(${name} ${arg_PROFILE})
  target_link_libraries(${name} PUBLIC ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
endfunction()

# tokendrop_program(NAME [PROFILE name] SOURCES ... LIBRARIES ...)
function(tokendrop_program name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" PROFILE "SOURCES;LIBRARIES")
  add_executable(${name} ${arg_SOURCES})
  tokendrop_configure(${name} ${arg_PROFILE})
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES})
  set_target_properties(${name} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin"
    BUILD_RPATH "$ORIGIN/../lib")  # Where the GPU plug-in is.
  # Without CUDA the plug-in can only say so, which is not worth the wait.
  if(TARGET torch_cuda)
    add_dependencies(${name} tokendrop-gpu)
  endif()
  # Each command has its own Flags and Run.
  list(FILTER arg_SOURCES INCLUDE REGEX "_commands?[.]cc$")
  set_source_files_properties(${arg_SOURCES} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()

# tokendrop_test(NAME SOURCES ... LIBRARIES ...)
function(tokendrop_test name)
  if(NOT TOKENDROP_TESTS)
    return()
  endif()
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(${name} ${arg_SOURCES})
  tokendrop_configure(${name} test)
  target_link_libraries(${name} PRIVATE
    ${arg_LIBRARIES} tokendrop_testing GTest::gmock_main)
  set_target_properties(${name} PROPERTIES BUILD_RPATH "${PROJECT_BINARY_DIR}/lib")
  add_test(NAME ${name} COMMAND ${name})
  # Tests run side by side, and OpenMP's threads would spin against each other.
  set_tests_properties(${name} PROPERTIES
    TIMEOUT 900 ENVIRONMENT OMP_NUM_THREADS=1)
endfunction()

add_custom_target(portable_tests)

# tokendrop_portable_test(NAME LIBRARY), from NAME.cc: a test of vector code that
# `./run arm-check` runs too. See testing/support/portable_check.h.
function(tokendrop_portable_test name library)
  if(NOT TOKENDROP_TESTS AND NOT TOKENDROP_KERNELS_ONLY)
    return()
  endif()
  add_executable(${name} ${name}.cc)
  tokendrop_configure(${name} cold)
  target_link_libraries(${name} PRIVATE ${library} hwy::hwy)
  add_dependencies(portable_tests ${name})
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES TIMEOUT 900)
endfunction()

add_custom_target(fuzzers)

# tokendrop_fuzzer(NAME LIBRARY), from NAME.cc. Without libFuzzer it is only
# compiled, which keeps it in step with the code.
function(tokendrop_fuzzer name library)
  if(TOKENDROP_FUZZERS)
    add_executable(${name} ${name}.cc)
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
    set_target_properties(${name} PROPERTIES
      RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/fuzzers")
    add_dependencies(fuzzers ${name})
  elseif(TOKENDROP_TESTS)
    add_library(${name} OBJECT ${name}.cc)
  else()
    return()
  endif()
  tokendrop_configure(${name} cold)
  target_link_libraries(${name} PRIVATE ${library})
endfunction()

# Sets `result` to the headers given and all of ours that they include. A change
# to any of them configures the build again.
function(tokendrop_headers_reached result)
  set(pending ${ARGN})
  set(reached "")
  while(pending)
    list(POP_FRONT pending header)
    set(path "${PROJECT_SOURCE_DIR}/${header}")
    if(header IN_LIST reached OR NOT EXISTS "${path}")
      continue()
    endif()
    list(APPEND reached ${header})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${path}")
    file(STRINGS "${path}" included REGEX "^#include \"")
    list(TRANSFORM included REPLACE "^#include \"(.*)\"" "\\1")
    list(APPEND pending ${included})
  endwhile()
  set(${result} ${reached} PARENT_SCOPE)
endfunction()
