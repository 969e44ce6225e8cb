# shellcheck shell=bash
# Installs into a prefix that needs neither the checkout nor its environment.
: "${root:?}"

# The libraries of an environment file, without compilers and tools.
library_specs() {
  sed -n '/^dependencies:/,/# Build/s/^  - //p' "$1" | grep -Ev 'nvcc|-dev$'
}

# install_into PREFIX [--with-examples]
install_into() {
  if (($# < 1 || $# > 2)) || [[ $1 == -* || ${2:---with-examples} != --with-examples ]]; then
    say "usage: ./run install PREFIX [--with-examples]"
    return 2
  fi
  local prefix
  prefix=$(cd "${caller:?}" && realpath -m -- "$1")
  if ! mkdir -p "$prefix/lib" || [[ ! -w $prefix/lib ]]; then
    say "cannot write to $prefix"
    return 2
  fi
  build_programs
  build_targets build tokendrop_installed_client

  local file=environment.yml specs
  [[ ${toolchain:?} == */cuda ]] && file=environment-cuda.yml
  mapfile -t specs < <(library_specs "$file")
  create_environment "$prefix/lib/tokendrop" "${specs[*]}" "${specs[@]}"
  cmake --install build --prefix "$prefix" --strip >/dev/null
  if (($# == 2)); then
    cmake --install build --prefix "$prefix" --component examples >/dev/null
  fi
  say "installed; add $prefix/bin to PATH"
}
