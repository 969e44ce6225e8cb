# shellcheck shell=bash
# Installs into a prefix that needs neither the checkout nor its environment.
: "${root:?}"

# The libraries of an environment file, without compilers and tools.
library_specs() {
  sed -n '/^dependencies:/,/# Build/s/^  - //p' "$1" | grep -Ev 'nvcc|-dev$'
}

# install_into PREFIX [--slim] [--with-examples]
install_into() {
  local flag slim=false examples=false wrong=false
  for flag in "${@:2}"; do
    case $flag in
      --slim) slim=true ;;
      --with-examples) examples=true ;;
      *) wrong=true ;;
    esac
  done
  if $wrong || [[ ${1:--} == -* ]]; then
    say "usage: ./run install PREFIX [--slim] [--with-examples]"
    return 2
  fi
  local prefix
  prefix=$(cd "${caller:?}" && realpath -m -- "$1")
  if ! mkdir -p "$prefix/lib" || [[ ! -w $prefix/lib ]]; then
    say "cannot write to $prefix"
    return 2
  fi
  local specs component=()
  if $slim; then
    build_programs tokendrop tokendrop-server
    component=(--component slim)
    mapfile -t specs < <(library_specs environment.yml | grep -Ev '^(libtorch|mpich)=')
  else
    build_programs
    build_targets build tokendrop-gpu
    local file=environment.yml
    [[ ${toolchain:?} == */cuda ]] && file=environment-cuda.yml
    mapfile -t specs < <(library_specs "$file")
  fi
  # For downloads.
  mapfile -t -O "${#specs[@]}" specs < <(library_specs environment-hub.yml | grep '=')
  build_targets build tokendrop_installed_client tokendrop_installed_engine

  create_environment "$prefix/lib/tokendrop" "${specs[*]}" "${specs[@]}"
  (cd "${toolchain:?}" &&
    cp --parents lib/libcld2.so share/licenses/cld2/LICENSE "$prefix/lib/tokendrop")
  cmake --install build --prefix "$prefix" --strip "${component[@]}" >/dev/null
  if $examples; then
    cmake --install build --prefix "$prefix" --component examples >/dev/null
  fi
  say "installed; add $prefix/bin to PATH"
}

# wheel_into DIR. With the options of any other build, ccache has most objects.
wheel_into() {
  if (($# != 1)) || [[ $1 == -* ]]; then
    say "usage: ./run wheel DIR"
    return 2
  fi
  local folder options
  folder=$(cd "${caller:?}" && realpath -m -- "$1")
  if ! mkdir -p "$folder" || [[ ! -w $folder ]]; then
    say "cannot write to $folder"
    return 2
  fi
  TOKENDROP_ENV=cpu toolchain_options
  ensure_environment wheel environment-wheel.yml
  PATH=$root/.env/wheel/bin:$PATH PYTHONNOUSERSITE=1 CMAKE_BUILD_PARALLEL_LEVEL=$(job_count) \
    alone wheel python -m scripts.wheel "$folder" "${toolchain:?}" "${options[@]}"
  say "the wheel is in $folder"
}
