# rattler-build build --recipe packaging/recipe.yaml --output-dir OUTSIDE_THE_CHECKOUT
context:
  version: 0.1.0
  cuda: ${{ torch_build != 'cpu_mkl' }}

recipe:
  name: tokendrop
  version: ${{ version }}

source:
  path: ..

outputs:
  # With `--variant-config packaging/cuda.yaml` it is the package for GPUs.
  - package:
      name: ${{ 'tokendrop-cuda' if cuda else 'tokendrop' }}
    build:
      script:
        - scripts/cld2.sh $PREFIX
        - cmake -G Ninja -S . -B build-package $CMAKE_ARGS -DCMAKE_PREFIX_PATH=$PREFIX
          -DCMAKE_INSTALL_PREFIX=$PREFIX -DCMAKE_CXX_FLAGS_RELEASE=-O2 -DTOKENDROP_TESTS=OFF
          -DTOKENDROP_PYTHON_PACKAGE=ON -DPython_EXECUTABLE=$PYTHON
        - cmake --build build-package --parallel $CPU_COUNT
        - cmake --install build-package --strip
        - cmake --install build-package --strip --component python --prefix $SP_DIR
        # Where the programs look for the Python that downloads models.
        - mkdir -p $PREFIX/lib/tokendrop/bin
        - ln -s ../../../bin/python3 $PREFIX/lib/tokendrop/bin/python3
    requirements:
      build:
        - ${{ compiler('c') }}
        - ${{ compiler('cxx') }}
        - ${{ stdlib('c') }}
        - cmake 4.4.*
        - ninja 1.13.*
        - pip
        - if: cuda
          then: [cuda-nvcc 12.9.*]
      # The libraries of environment.yml.
      host:
        - libtorch 2.10.0.* ${{ torch_build }}*
        - libgrpc 1.80.0.*
        - libprotobuf 6.33.5.*
        - libsentencepiece 0.2.1.*
        - libabseil 20260107.1.*
        - icu 78.3.*
        - cli11 2.7.2.*
        - nlohmann_json 3.12.0.*
        - zlib 1.3.2.*
        - indicators 2.3.*
        - libhwy 1.4.0.*
        - openssl 3.6.*
        - libxml2-devel 2.15.*
        - re2 2025.11.05.*
        - cpp-httplib 0.43.2.*
        - libgettextpo-devel 0.25.1.*
        - cmark-gfm 0.29.0.gfm.8.*
        - libzip 1.12.*
        - tomlplusplus 3.3.0.*
        - prometheus-cpp 1.3.0.*
        - mpich 5.0.*
        # For the Python package.
        - python
        - nanobind >=2.12
        - if: cuda
          then: [cuda-version 12.9.*, cuda-libraries-dev, cuda-nvtx-dev, nccl]
      # LibTorch's own package pins only its version, and a solver prefers CUDA.
      run:
        - libtorch 2.10.0.* ${{ torch_build }}*
        - python
        - grpcio
        - huggingface_hub >=1.0,<3
        - protobuf
      # The two hold the same files.
      run_constraints:
        - ${{ 'tokendrop' if cuda else 'tokendrop-cuda' }} <0.0a0
    tests:
      - script:
          - tokendrop --version
          - tokendrop-server --version
          - tokendrop-train --version
          - python -c "import tokendrop._engine"
      - package_contents:
          files:
            - include/tokendrop/client/connection.h
            - include/tokendrop/engine/engine.h
            - lib/libtokendrop-gpu.so
            - lib/cmake/tokendrop/tokendrop-config.cmake
            - share/tokendrop/adapters/t5-small-robust/tokendrop.json
            - share/tokendrop/pull.py
            - share/tokendrop/proto/tokendrop/v1/translation.proto
    about:
      summary: Trains, serves and stress-tests Transformer translation models

  - package:
      name: tokendrop-examples
    build:
      skip: cuda
      noarch: generic
      script:
        - mkdir -p $PREFIX/share/tokendrop
        - cp -r examples $PREFIX/share/tokendrop/
    requirements:
      run:
        - tokendrop ==${{ version }}
    tests:
      - script:
          - $PREFIX/share/tokendrop/examples/demo.sh $PREFIX/bin
    about:
      summary: Example clients and models for tokendrop, for non-commercial use
