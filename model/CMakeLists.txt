add_subdirectory(backends)
add_subdirectory(checkpoint)
add_subdirectory(huggingface)
add_subdirectory(search)
add_subdirectory(transformer)
add_subdirectory(vocabulary)
add_subdirectory(weights)

tokendrop_library(tokendrop_model
  SOURCES choose_device.cc model.cc open.cc
  PUBLIC tokendrop_card tokendrop_cpu tokendrop_huggingface tokendrop_search)
if(TOKENDROP_SLIM)
  target_sources(tokendrop_model PRIVATE without_torch.cc)
else()
  target_sources(tokendrop_model PRIVATE gpu_model.cc torch_runtime.cc)
  target_link_libraries(tokendrop_model
    PUBLIC tokendrop_aten tokendrop_cuda
    PRIVATE ${TORCH_LIBRARIES})
endif()

if(TOKENDROP_TESTS)
  # Only compiled, which keeps it in step with the code.
  add_library(tokendrop_without_torch OBJECT without_torch.cc)
  tokendrop_configure(tokendrop_without_torch)
  target_link_libraries(tokendrop_without_torch PRIVATE tokendrop_search)
endif()

tokendrop_test(model_test
  SOURCES
    backends/aten/aten_decoders_test.cc
    checkpoint/checkpoint_test.cc search/beam_test.cc
    search/search_batch_test.cc
    transformer/transformer_test.cc vocabulary/tokenizer_test.cc
    weights/tensor_file_test.cc
  LIBRARIES hwy::hwy tokendrop_emulated_card tokendrop_model ${TORCH_LIBRARIES})
