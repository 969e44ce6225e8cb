tokendrop_library(tokendrop_simd
  SOURCES simd.cc
  PUBLIC tokendrop_core
  PRIVATE hwy::hwy)
# The compiler must not fuse a product into a sum in one copy of a loop and not
# in another, or a row's result would depend on its place in the batch.
target_compile_options(tokendrop_simd PRIVATE -O3 -ffp-contract=off)

tokendrop_library(tokendrop_model
  SOURCES
    aten_kernels.cc beam.cc cached_decoder.cc checkpoint.cc config.cc
    cpu_kernels.cc device.cc local_translator.cc model.cc safetensors.cc
    search_batch.cc tensor_table.cc tensors.cc text_batch.cc tokenizer.cc
    transformer.cc
  PUBLIC tokendrop_core
  PRIVATE sentencepiece tokendrop_simd ${TORCH_LIBRARIES})
