# The LibTorch inside a PyTorch wheel, whose folder is TOKENDROP_PYTORCH.
#
# The wheel's own package wants every library of a CUDA toolkit of its exact
# version. We use none of LibTorch's CUDA headers, so we need only link it.

add_library(torch INTERFACE IMPORTED)
target_include_directories(torch INTERFACE "${TOKENDROP_PYTORCH}/include")
target_link_libraries(torch INTERFACE
  "${TOKENDROP_PYTORCH}/lib/libtorch_cpu.so" "${TOKENDROP_PYTORCH}/lib/libc10.so")

if(EXISTS "${TOKENDROP_PYTORCH}/lib/libtorch_cuda.so")
  add_library(torch_cuda INTERFACE IMPORTED)
  # It registers its operations when loaded, and no symbol of it is named.
  target_link_libraries(torch_cuda INTERFACE
    "-Wl,--push-state,--no-as-needed,${TOKENDROP_PYTORCH}/lib/libtorch_cuda.so,--pop-state")
  target_link_libraries(torch INTERFACE torch_cuda)
endif()

set(TORCH_LIBRARIES torch)
