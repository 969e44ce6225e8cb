# Python for the end-to-end tests, their oracles, the peers in the benchmarks
# and `./run reproduce`. The three programs never need it.
name: tokendrop-python
channels:
  - conda-forge
dependencies:
  - python=3.12
  - pytest=9.1
  - pytest-xdist=3.8
  - sacrebleu=2.6.0
  - grpcio=1.78
  - grpcio-tools=1.78
  - firefox=157
  - geckodriver=0.37
  # Firefox needs these, but its package does not say so.
  - alsa-lib=1.2
  - gtk3=3.24
  - nss=3.118
  - selenium=4.51
  - ruff=0.16
  - mypy=1.20
  - pytorch=2.10.0=cpu_mkl*
  - transformers=5.17
  - sentencepiece=0.2.1
  - matplotlib-base=3.10
  - tensorboard=2.20
  - unzip=6.0
  - kustomize=5.8
  - docker-compose=5.5
  - gettext-tools=0.25
  - prometheus=2.34
  - pyicu=2.16
  - python-docx=1.2
  - pip
  - pip:
      - ctranslate2==4.9.4
      - django==6.1.4
      # With these two pinned, schemathesis's seed always gives the same requests.
      - hypothesis==6.179.0
      - jsonschema-rs==0.60.3
      - libretranslatepy==2.1.4
      - peft==0.22.0
      - pysubs2==1.9.0
      - schemathesis==4.32.5
      - translate-toolkit==3.20.6
