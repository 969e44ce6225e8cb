tokendrop_library(tokendrop_simd
  SOURCES simd.cc
  PUBLIC tokendrop_core
  PRIVATE hwy::hwy)
# The compiler must not fuse a product into a sum in one copy of a loop and not
# in another, or a row's result would depend on its place in the batch.
target_compile_options(tokendrop_simd PRIVATE -O3 -ffp-contract=off)

# From text to ids and back, and the search between; none of it needs LibTorch.
tokendrop_library(tokendrop_search
  SOURCES beam.cc search_batch.cc text_batch.cc tokenizer.cc
  PUBLIC tokendrop_core
  PRIVATE sentencepiece)

tokendrop_library(tokendrop_model
  SOURCES
    aten_kernels.cc cached_decoder.cc checkpoint.cc config.cc cpu_kernels.cc
    device.cc local_translator.cc model.cc safetensors.cc tensor_table.cc
    tensors.cc transformer.cc
  PUBLIC tokendrop_search
  PRIVATE tokendrop_simd ${TORCH_LIBRARIES})

tokendrop_test(model_test
  SOURCES
    beam_test.cc checkpoint_test.cc kernels_test.cc text_batch_test.cc
    tokenizer_test.cc transformer_test.cc
  LIBRARIES hwy::hwy tokendrop_model ${TORCH_LIBRARIES})
