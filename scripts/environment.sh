# shellcheck shell=bash
# Creates and activates the pinned environments under .env.
: "${root:?}"

micromamba_release=2.3.3-0

# Outside the checkout, so that a fresh one builds and lints only what differs.
cache=${XDG_CACHE_HOME:-${HOME:-$root/.env}/.cache}/tokendrop

processor=$(uname -m)
# What the programs and folders of conda-forge's compilers are named after.
# shellcheck disable=SC2034 # The other scripts read it.
triplet=$processor-conda-linux-gnu
platform=linux-${processor/x86_64/64}

say() { echo "./run: $*" >&2; }

# alone NAME COMMAND...: waits for any other ./run that is doing a NAME.
alone() {
  mkdir -p "$root/.env"
  {
    if command -v flock >/dev/null; then flock 9; fi
    "${@:2}" 9>&-
  } 9>"$root/.env/$1.lock"
}

find_micromamba() {
  if command -v micromamba; then return; fi
  local program=$root/.env/bin/micromamba
  if [[ ! -x $program ]]; then
    local url=https://github.com/mamba-org/micromamba-releases/releases/download
    url+=/$micromamba_release/micromamba-$platform
    say "fetching micromamba $micromamba_release"
    mkdir -p "$root/.env/bin"
    local expected actual
    if ! curl -fsSL --retry 3 -o "$program.partial" "$url" ||
      ! expected=$(curl -fsSL --retry 3 "$url.sha256"); then
      say "cannot download $url; put micromamba on PATH"
      return 1
    fi
    actual=$(sha256sum <"$program.partial")
    if [[ ${actual:0:64} != "${expected:0:64}" ]]; then
      say "the micromamba download does not match its checksum"
      return 1
    fi
    chmod +x "$program.partial"
    mv "$program.partial" "$program"
  fi
  echo "$program"
}

# "cuda" if the driver runs CUDA 12 (525 and later) and a card has compute
# capability 5.0 or more, which is what the packaged LibTorch needs.
environment_kind() {
  local driver capability
  while IFS=', ' read -r driver capability; do
    if [[ $driver =~ ^([0-9]+)\. ]] && ((BASH_REMATCH[1] >= 525)) &&
      [[ $capability =~ ^([0-9]+)\. ]] && ((BASH_REMATCH[1] >= 5)); then
      echo cuda
      return
    fi
  done < <(nvidia-smi --query-gpu=driver_version,compute_cap \
    --format=csv,noheader 2>/dev/null)
  echo cpu
}

# Turns the pins on its input, which are for x86-64, into this machine's. Only x86
# has MKL.
native_pins() {
  if [[ $platform == linux-64 ]]; then
    cat
  else
    sed "s/_mkl/_generic/; s/linux-64/$platform/"
  fi
}

# create_environment PREFIX IDENTITY ARGUMENTS...: has micromamba make PREFIX from
# ARGUMENTS, unless it was made with this IDENTITY before.
create_environment() {
  # An environment holds absolute paths, so a moved one is made anew.
  local prefix=$1 wanted="$1 $2" micromamba arguments
  if [[ -f $prefix/.spec && $(<"$prefix/.spec") == "$wanted" ]]; then return; fi
  if [[ $(uname -s) != Linux || $processor != @(x86_64|aarch64) ]]; then
    say "the pinned environment is for Linux on x86-64 or 64-bit Arm; see docs/building.md"
    return 1
  fi
  mapfile -t arguments < <(printf '%s\n' "${@:3}" | native_pins)
  micromamba=$(find_micromamba)
  say "installing packages into ${prefix#"$root"/}"
  # The old one is kept until the new one is whole.
  if [[ -f $prefix/.spec ]]; then rm -rf "$prefix.old" && mv "$prefix" "$prefix.old"; fi
  rm -rf "$prefix"
  # The override lets the CUDA environment be built on a machine with no GPU.
  if ! CONDA_OVERRIDE_CUDA=12.9 "$micromamba" create --yes --quiet --prefix "$prefix" \
    --override-channels --channel conda-forge "${arguments[@]}" >&2; then
    rm -rf "$prefix"
    if [[ -d $prefix.old ]]; then mv "$prefix.old" "$prefix"; fi
    return 1
  fi
  rm -rf "$prefix.old"
  echo "$wanted" >"$prefix/.spec"
}

# ensure_environment NAME FILE [ARGUMENTS...]: makes .env/NAME hold what FILE lists.
ensure_environment() { alone "$1" create_from_file "$@"; }

create_from_file() {
  local pins=$root/.env/$1.yml
  native_pins <"$root/$2" >"$pins"
  create_environment "$root/.env/$1" "$(sha256sum <"$pins")" --file "$pins" "${@:3}"
}

# Adds the one library that conda-forge lacks to the toolchain.
ensure_cld2() {
  local stamp=$toolchain/.cld2 wanted
  wanted=$(sha256sum <"$root/scripts/cld2.sh")
  if [[ -f $stamp && $(<"$stamp") == "$wanted" ]]; then return; fi
  ensure_environment hub environment-hub.yml
  say "building CLD2"
  PATH=$root/.env/hub/bin:$PATH CXX=$toolchain/bin/g++ "$root/scripts/cld2.sh" "$toolchain"
  echo "$wanted" >"$stamp"
}

# Sets $toolchain to the environment's folder, and puts it on PATH.
use_toolchain() {
  local kind=${TOKENDROP_ENV:-$(environment_kind)}
  case $kind in
    cpu) ensure_environment cpu environment.yml ;;
    cuda) ensure_environment cuda environment-cuda.yml ;;
    *)
      say "TOKENDROP_ENV must be cpu or cuda, got '$kind'"
      return 2
      ;;
  esac
  toolchain=$root/.env/$kind
  export PATH=$toolchain/bin:$PATH
  alone cld2 ensure_cld2
  export CCACHE_DIR=${CCACHE_DIR:-$cache/ccache}
  # Each checkout has a compiler and paths of its own.
  export CCACHE_BASEDIR=$root CCACHE_COMPILERCHECK=content
  # What ccache needs for precompiled headers.
  export CCACHE_SLOPPINESS=pch_defines,time_macros
}

use_python() {
  ensure_environment python environment-python.yml
  export PATH=$root/.env/python/bin:$PATH PYTHONNOUSERSITE=1
}
