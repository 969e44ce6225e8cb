# Files of tensors.
tokendrop_library(tokendrop_tensor_files
  SOURCES
    pickle.cc random_access_file.cc safetensors.cc tensor_file.cc torch_file.cc
    zip_index.cc
  PUBLIC tokendrop_core)

tokendrop_fuzzer(safetensors_fuzzer tokendrop_tensor_files)
tokendrop_fuzzer(torch_file_fuzzer tokendrop_tensor_files)
# From text to ids and back, and the search between.
tokendrop_library(tokendrop_search
  SOURCES
    beam.cc piece_table.cc search_batch.cc text_batch.cc thread_team.cc
    tokenizer.cc
  PUBLIC tokendrop_core
  PRIVATE hwy::hwy sentencepiece)

# Our folders and Hugging Face's.
tokendrop_library(tokendrop_checkpoint
  SOURCES
    average.cc checkpoint.cc config.cc marian_config.cc marian_export.cc
    marian_import.cc open.cc tensor_table.cc vocabulary_files.cc
    weight_reader.cc
  PUBLIC tokendrop_search tokendrop_tensor_files)

# With the ATen kernels, the only parts of model/ that need LibTorch.
tokendrop_library(tokendrop_tensors
  SOURCES choose_device.cc tensors.cc
  PUBLIC tokendrop_core
  PRIVATE tokendrop_card ${TORCH_LIBRARIES})

add_subdirectory(backends/aten)
add_subdirectory(backends/cpu)
add_subdirectory(backends/cuda)

tokendrop_library(tokendrop_model
  SOURCES compare_decoders.cc gpu_model.cc local_translator.cc model.cc
  PUBLIC tokendrop_aten tokendrop_card tokendrop_cpu tokendrop_cuda)

tokendrop_test(model_test
  SOURCES
    backends/aten/aten_decoders_test.cc beam_test.cc checkpoint_test.cc
    kernels_test.cc search_batch_test.cc tensor_file_test.cc text_batch_test.cc
    tokenizer_test.cc transformer_test.cc
  LIBRARIES hwy::hwy tokendrop_emulated_card tokendrop_model ${TORCH_LIBRARIES})

tokendrop_test(step_allocation_test
  SOURCES step_allocation_test.cc
  LIBRARIES tokendrop_cpu)
