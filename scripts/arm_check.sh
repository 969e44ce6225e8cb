# shellcheck shell=bash
# Cross-compiles the CPU's kernels for 64-bit Arm, and tests them under qemu.
: "${root:?}"

arm_check() {
  if [[ ${processor:?} == aarch64 ]]; then
    say "this machine needs no emulator: ./run test runs those tests"
    return
  fi
  use_toolchain
  ensure_environment arm environment-arm.yml
  ensure_environment arm-libraries environment-arm-libraries.yml --platform linux-aarch64
  local tools=$root/.env/arm libraries=$root/.env/arm-libraries
  local target=aarch64-conda-linux-gnu
  local options=(
    -DTOKENDROP_KERNELS_ONLY=ON -DTOKENDROP_WERROR=ON
    -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64
    -DCMAKE_C_COMPILER="$tools/bin/$target-gcc"
    -DCMAKE_CXX_COMPILER="$tools/bin/$target-g++"
    -DCMAKE_AR="$tools/bin/$target-ar" -DCMAKE_RANLIB="$tools/bin/$target-ranlib"
    -DCMAKE_PREFIX_PATH="$libraries" -DTOKENDROP_FIRST_HEADERS="$tools/include"
    -DCMAKE_EXE_LINKER_FLAGS="-L$libraries/lib -Wl,-rpath,$libraries/lib"
    -DCMAKE_CROSSCOMPILING_EMULATOR="$tools/bin/qemu-execve-aarch64"
    # Unused, but the folder is then configured anew when the pins change.
    -DPINS="$(cat "$tools/.spec" "$libraries/.spec" | sha256sum)"
  )
  configure build-arm "${options[@]}"
  build_targets build-arm portable_tests machine-peak
  export QEMU_LD_PREFIX=$tools/$target/sysroot
  # It has dot products, but the packaged Highway was built not to see them.
  TOKENDROP_TEST_EVERY_TARGET=1 test_on_emulated neoverse-v1
  # It has only what every 64-bit Arm has, so any other instruction ends the test.
  test_on_emulated cortex-a72
}

test_on_emulated() {
  say "on an emulated $1"
  QEMU_CPU=$1 ctest --test-dir build-arm --parallel "$(job_count)" --output-on-failure \
    --no-tests=error
}
