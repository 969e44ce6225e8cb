add_library(tokendrop_testing INTERFACE)
target_link_libraries(tokendrop_testing INTERFACE tokendrop_api)
target_compile_definitions(tokendrop_testing INTERFACE
  TOKENDROP_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

tokendrop_test(remote_translator_test
  SOURCES end_to_end/remote_translator_test.cc
  LIBRARIES tokendrop_client tokendrop_console tokendrop_grpc_server)

# Apart from the rest, so that `./run sanitize` has little to build.
tokendrop_test(vector_kernels_test
  SOURCES
    ../model/backends/cpu/kernels_test.cc
    ../train/kernels/simd_training_dense_test.cc
  LIBRARIES
    hwy::hwy tokendrop_aten tokendrop_cpu tokendrop_train_simd ${TORCH_LIBRARIES})

if(TOKENDROP_TESTS)
  tokendrop_library(tokendrop_emulated_card
    SOURCES support/emulated_block.cc support/emulated_card.cc
    PUBLIC tokendrop_api
    PRIVATE ${TORCH_LIBRARIES})
  tokendrop_program(model-probe PROFILE cold
    SOURCES support/model_probe.cc
    LIBRARIES GTest::gmock tokendrop_model tokendrop_testing)
  tokendrop_program(work-probe PROFILE cold
    SOURCES support/work_probe.cc
    LIBRARIES GTest::gmock tokendrop_server tokendrop_testing)
endif()
