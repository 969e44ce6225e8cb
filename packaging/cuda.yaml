torch_build: [cuda129_mkl]
# The newest that CUDA 12.9 accepts.
c_compiler_version: ["14"]
cxx_compiler_version: ["14"]
