tokendrop_library(tokendrop_weights
  SOURCES
    pickle.cc random_access_file.cc safetensors.cc tensor_file.cc torch_file.cc
    zip_index.cc
  PUBLIC tokendrop_api)

tokendrop_fuzzer(safetensors_fuzzer tokendrop_weights)
tokendrop_fuzzer(torch_file_fuzzer tokendrop_weights)
