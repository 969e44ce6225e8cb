# Finds LibTorch, and what only training and GPUs need.

# LibTorch's parallel_for is compiled into its caller.
find_package(OpenMP REQUIRED COMPONENTS CXX)

find_package(Torch CONFIG REQUIRED)
if(TARGET caffe2::mkl)
  # Torch would put /lib/intel64 into every program's rpath.
  set_property(TARGET caffe2::mkl PROPERTY INTERFACE_LINK_DIRECTORIES "")
endif()

if(TARGET torch_cuda)
  enable_language(CUDA)
  # Debian 12's CMake does not know that nvcc has C++20.
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
  set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
  find_package(CUDAToolkit REQUIRED)
endif()

# Training on several processes needs MPI, and on several GPUs NCCL as well.
find_package(MPI COMPONENTS C)
if(MPI_C_FOUND AND TARGET CUDA::cudart)
  find_path(NCCL_INCLUDE_DIR nccl.h)
  find_library(NCCL_LIBRARY nccl)
endif()
