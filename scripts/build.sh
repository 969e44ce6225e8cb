# shellcheck shell=bash
# Configures and builds with the pinned toolchain.
: "${root:?}"

# One compiler for each core, as far as 2 GB of memory for each allows.
job_count() {
  local cores key kilobytes
  cores=$(nproc)
  read -r key kilobytes _ </proc/meminfo
  local fit=$((kilobytes / 2000000 > 1 ? kilobytes / 2000000 : 1))
  [[ $key == MemTotal: ]] || fit=$cores
  echo "${TOKENDROP_JOBS:-$((cores < fit ? cores : fit))}"
}

# Sets $options to what has CMake use the toolchain.
toolchain_options() {
  use_toolchain
  options=(
    -G Ninja
    -DCMAKE_PREFIX_PATH="${toolchain:?}"
    -DCMAKE_C_COMPILER="$toolchain/bin/gcc"
    -DCMAKE_CXX_COMPILER="$toolchain/bin/g++"
    -DCMAKE_AR="$toolchain/bin/${triplet:?}-ar"
    -DCMAKE_RANLIB="$toolchain/bin/$triplet-ranlib"
    -DCMAKE_STRIP="$toolchain/bin/$triplet-strip"
    -DCMAKE_CXX_COMPILER_LAUNCHER="$toolchain/bin/ccache"
    -DCMAKE_CXX_FLAGS_RELEASE=-O2
  )
  if [[ $toolchain == */cuda ]]; then
    local target=${processor:?}
    # NVIDIA names its Arm target after the Server Base System Architecture.
    options+=(-DCUDA_TOOLKIT_ROOT_DIR="$toolchain/targets/${target/aarch64/sbsa}-linux")
  else
    # Only this compiler's warnings are seen before a change lands.
    options+=(-DTOKENDROP_WERROR=ON)
  fi
}

# configure FOLDER [CMAKE OPTIONS...]
configure() {
  local options
  toolchain_options
  alone build configure_unless_done "$1" "${options[@]}" "${@:2}"
}

configure_unless_done() {
  local folder=$1 options=("${@:2}") wanted
  wanted="${options[*]} $(<"$toolchain/.spec")"
  if [[ -f $folder/.spec && $(<"$folder/.spec") == "$wanted" ]]; then return; fi
  mkdir -p "$folder"
  if ! cmake --fresh -S "$root" -B "$folder" "${options[@]}" \
    >"$folder/configure.log" 2>&1; then
    cat "$folder/configure.log" >&2
    return 1
  fi
  echo "$wanted" >"$folder/.spec"
}

# build_targets FOLDER TARGET...
build_targets() {
  alone build cmake --build "$1" --parallel "$(job_count)" --target "${@:2}" >&2
}

# build_programs [PROGRAM...]: all three, unless some are named.
build_programs() {
  local program all=(tokendrop tokendrop-server tokendrop-train)
  for program; do
    if [[ " ${all[*]} " != *" $program "* ]]; then
      say "unknown program '$program'; choose from ${all[*]}"
      return 2
    fi
  done
  configure build
  build_targets build "${@:-${all[@]}}"
}
