# The toolchain and libraries for a machine without a GPU. `./run` installs it.
# environment-cuda.yml is its twin: change both together.
name: tokendrop
channels:
  - conda-forge
dependencies:
  - libtorch=2.10.0=cpu_mkl*
  # Libraries
  - libgrpc=1.80.0
  - libprotobuf=6.33.5
  - libsentencepiece=0.2.1
  - libabseil=20260107.1
  - icu=78.3
  - cli11=2.7.2
  - nlohmann_json=3.12.0
  - zlib=1.3.2
  - indicators=2.3
  - libhwy=1.4.0
  - openssl=3.6
  - libxml2-devel=2.15
  - re2=2025.11.05
  - cpp-httplib=0.43.2
  - libgettextpo-devel=0.25.1
  - cmark-gfm=0.29.0.gfm.8
  - libzip=1.12
  - tomlplusplus=3.3.0
  - prometheus-cpp=1.3.0
  - mpich=5.0
  # Build
  - cxx-compiler=2.0.0
  - sysroot_linux-64=2.28  # The oldest glibc supported, as in packaging/variants.yaml
  - cmake=4.4
  - ninja=1.13
  - ccache=4.14
  # Tests and lint
  - gtest=1.18.0
  - grpcurl=1.9.3
  - clang-tools=22.1
  - clang-22=22.1
  - buf=1.66.0
  - shellcheck=0.11.0
