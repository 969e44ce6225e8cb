tokendrop_library(tokendrop_train_simd PROFILE own
  SOURCES
    simd_training_attention.cc simd_training_dense.cc simd_training_rows.cc
    simd_training_sparse.cc
  PUBLIC tokendrop_api
  PRIVATE hwy::hwy)
target_compile_options(tokendrop_train_simd PRIVATE -O3)
tokendrop_portable_test(simd_training_test tokendrop_train_simd)

tokendrop_library(tokendrop_train_kernels PROFILE autograd
  SOURCES
    cpu_product.cc custom_operation.cc fused_kernels.cc int8_matrix.cc
    sentence_attention.cc trained_weights.cc
  PUBLIC tokendrop_aten
  PRIVATE tokendrop_cpu tokendrop_train_simd)
