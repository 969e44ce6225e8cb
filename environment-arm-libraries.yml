# For `./run arm-check`: what the CPU's kernels link with, built for 64-bit Arm.
name: tokendrop-arm-libraries
channels:
  - conda-forge
dependencies:
  - libabseil=20260107.1
  - nlohmann_json=3.12.0
  # Only its test of the processor is used. environment-arm.yml has the headers.
  - libhwy=1.3.0
