# The tools of `./run wheel`, with the oldest Python that the wheel supports.
name: tokendrop-wheel
channels:
  - conda-forge
dependencies:
  - python=3.11
  - patchelf=0.19
  - pip
  - pip:
      - auditwheel==6.8.2
      - nanobind==3.1.0
      - scikit-build-core==1.2.1
      - wheel==0.45.1
