# What reaches a real card, for the plug-in. All else here builds and is tested
# without CUDA.
if(TARGET torch_cuda)
  # LibTorch's package leaves its own choice of cards in the flags.
  set(CMAKE_CUDA_FLAGS "")
  tokendrop_library(tokendrop_card PROFILE own
    SOURCES card/card.cc card/products.cc card/start_kernel.cu
    PUBLIC tokendrop_api
    PRIVATE CUDA::cublasLt CUDA::cudart)
  # The code for sm_80 also runs on sm_86 and sm_89, and later cards compile
  # their own from that for sm_90.
  set_target_properties(tokendrop_card PROPERTIES
    CUDA_ARCHITECTURES "75-real;80-real;90" CUDA_STANDARD 20
    CUDA_RUNTIME_LIBRARY None)
  target_compile_options(tokendrop_card PRIVATE
    $<$<COMPILE_LANGUAGE:CUDA>:--ftz=true --prec-div=false -lineinfo>)
else()
  tokendrop_library(tokendrop_card PROFILE own SOURCES no_card.cc PUBLIC tokendrop_api)
endif()

tokendrop_library(tokendrop_cuda
  SOURCES cuda_decoders.cc cuda_kernels.cc cuda_weights.cc packed_rows.cc
  PUBLIC tokendrop_backends)

tokendrop_test(cuda_test
  SOURCES cuda_decoders_test.cc kernels_test.cc
  LIBRARIES tokendrop_aten tokendrop_emulated_card tokendrop_model ${TORCH_LIBRARIES})
