add_subdirectory(backends)
add_subdirectory(checkpoint)
add_subdirectory(huggingface)
add_subdirectory(search)
add_subdirectory(transformer)
add_subdirectory(vocabulary)
add_subdirectory(weights)

# Apart, so that the scheduler builds without LibTorch.
tokendrop_library(tokendrop_text_batch
  SOURCES join_parts.cc reliance.cc text_batch.cc
  PUBLIC tokendrop_handling tokendrop_search)

tokendrop_library(tokendrop_model
  SOURCES choose_device.cc gpu_model.cc local_translator.cc model.cc open.cc
  PUBLIC
    tokendrop_aten tokendrop_card tokendrop_cpu tokendrop_cuda
    tokendrop_huggingface tokendrop_text_batch
  PRIVATE ${TORCH_LIBRARIES})

tokendrop_test(model_test
  SOURCES
    backends/aten/aten_decoders_test.cc backends/cpu/kernels_test.cc
    checkpoint/checkpoint_test.cc search/beam_test.cc
    search/search_batch_test.cc text_batch_test.cc text_handling_test.cc
    transformer/transformer_test.cc vocabulary/tokenizer_test.cc
    weights/tensor_file_test.cc
  LIBRARIES hwy::hwy tokendrop_emulated_card tokendrop_model ${TORCH_LIBRARIES})
