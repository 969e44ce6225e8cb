# For `./run arm-check`: the cross compiler and the emulator.
name: tokendrop-arm
channels:
  - conda-forge
dependencies:
  - gxx_impl_linux-aarch64=15.2
  - sysroot_linux-aarch64=2.28
  - qemu-execve-aarch64=10.2  # qemu-aarch64, under another name
  # For its headers, which are the same for every processor. As in environment.yml.
  - libhwy=1.4.0
