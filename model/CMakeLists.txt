add_subdirectory(backends)
add_subdirectory(checkpoint)
add_subdirectory(huggingface)
add_subdirectory(search)
add_subdirectory(transformer)
add_subdirectory(vocabulary)
add_subdirectory(weights)

tokendrop_library(tokendrop_model
  SOURCES choose_device.cc gpu_model.cc model.cc open.cc
  PUBLIC
    tokendrop_cpu tokendrop_cuda tokendrop_gpu_loader tokendrop_huggingface
    tokendrop_search)

tokendrop_test(model_test
  SOURCES
    backends/aten/aten_decoders_test.cc
    checkpoint/checkpoint_test.cc search/beam_test.cc
    search/search_batch_test.cc
    transformer/transformer_test.cc vocabulary/tokenizer_test.cc
    weights/tensor_file_test.cc
  LIBRARIES
    hwy::hwy tokendrop_aten tokendrop_emulated_card tokendrop_model ${TORCH_LIBRARIES})
if(TOKENDROP_TESTS)
  add_dependencies(model_test tokendrop-gpu)
endif()
