# Apart, as the scheduler owns the team.
tokendrop_library(tokendrop_thread_team
  SOURCES thread_team.cc
  PUBLIC tokendrop_api
  PRIVATE hwy::hwy)

tokendrop_library(tokendrop_cpu PROFILE own
  SOURCES
    cpu_decoders.cc cpu_kernels.cc cpu_weights.cc every_output.cc
    likely_outputs.cc output_table.cc pages.cc
    simd/amx.cc simd/attention.cc simd/byte_attention.cc simd/linear.cc simd/pack.cc simd/rows.cc
    simd/shortlist.cc simd/sketch.cc simd/sparse.cc
  PUBLIC tokendrop_backends tokendrop_thread_team
  PRIVATE hwy::hwy)
# The compiler must not fuse a product into a sum in one copy of a loop and not
# in another, or a row's result would depend on its place in the batch.
target_compile_options(tokendrop_cpu PRIVATE -O3 -ffp-contract=off)
# GCC would keep each integer sum of a loop in two registers, one for each type
# that the intrinsics cast it to, and run out of them.
target_compile_options(tokendrop_cpu PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fno-tree-pre>)
# Safe on every processor, as compilers never use tiles unasked.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  set_source_files_properties(simd/amx.cc PROPERTIES COMPILE_OPTIONS "-mamx-tile;-mamx-int8")
endif()

tokendrop_portable_test(likely_outputs_test tokendrop_cpu)
tokendrop_portable_test(portable_test tokendrop_cpu)

tokendrop_test(step_allocation_test
  SOURCES step_allocation_test.cc
  LIBRARIES tokendrop_model)
