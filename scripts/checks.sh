# shellcheck shell=bash
# Tests, linters and fuzzers.
: "${root:?}"

# Files that match the patterns, whether or not git tracks them yet.
sources() {
  local file
  git ls-files --cached --others --exclude-standard -- "$@" |
    while read -r file; do
      if [[ -f $file ]]; then echo "$file"; fi
    done
}

# Arguments go to pytest.
run_tests() {
  configure build
  build_targets build all
  use_python
  if [[ -n ${TOKENDROP_DATA:-} ]]; then
    TOKENDROP_DATA=$(realpath -e "$TOKENDROP_DATA")
    export TOKENDROP_DATA
  fi
  ctest --test-dir build --parallel "$(job_count)" --output-on-failure
  pytest --numprocesses "$(job_count)" --dist loadfile --durations 10 "$@"
}

format() {
  use_toolchain
  use_python
  sources '*.cc' '*.cu' '*.h' | xargs clang-format -i
  ruff format --quiet
}

lint() {
  configure build
  use_python
  sources '*.cc' '*.cu' '*.h' | xargs clang-format --dry-run --Werror
  sources run .ci/run '*.sh' | xargs shellcheck --external-sources
  buf lint proto
  ruff format --check --quiet
  ruff check --quiet
  mypy
  # clang-tidy needs the generated headers.
  build_targets build tokendrop_messages tokendrop_status_details tokendrop_health
  ensure_environment wheel environment-wheel.yml
  # shellcheck disable=SC2046 # No source has a space in its name.
  python scripts/tidy.py --jobs "$(job_count)" --toolchain "${toolchain:?}" \
    --passed "${cache:?}/tidy" --headers .env/wheel/include/python3.11 \
    --headers .env/wheel/lib/python3.11/site-packages/nanobind/include \
    $(sources '*.cc' ':!cmake/')
  say "lint passed"
}

# NDEBUG_SANITIZER is explained in `sanitize`. Leaks are looked for only at the end,
# as the few bytes that libgettextpo leaves would start a search after every input.
fuzz() {
  local seconds=${1:-600} name=${2:-*}
  use_toolchain
  configure build-fuzz -DTOKENDROP_FUZZERS=ON -DTOKENDROP_WERROR=OFF \
    -DCMAKE_CXX_COMPILER="$toolchain/bin/clang++-22" -DCMAKE_CXX_FLAGS_RELEASE=-O1 \
    -DCMAKE_CXX_FLAGS="$(clang_flags) -g1 -DNDEBUG_SANITIZER -fsanitize=address,fuzzer-no-link"
  build_targets build-fuzz fuzzers
  local fuzzer
  for fuzzer in build-fuzz/fuzzers/${name}_fuzzer; do
    mkdir -p "$fuzzer.corpus"
    "$fuzzer" -max_total_time="$seconds" -max_len=4096 -timeout=10 -verbosity=0 \
      -malloc_limit_mb=512 -detect_leaks=0 \
      -print_final_stats=1 -dict=testing/support/fuzz_seeds/tokens.dict \
      -artifact_prefix="$fuzzer-" "$fuzzer.corpus" testing/support/fuzz_seeds
  done
}

# sanitize [thread]
sanitize() {
  local kinds=("address,undefined" thread)
  if [[ $* == thread ]]; then
    kinds=(thread)
  elif (($# > 0)); then
    say "usage: ./run sanitize [thread]"
    return 2
  fi
  # With its checks for null pointers, GCC cannot compile Abseil's hash tables.
  # NDEBUG_SANITIZER keeps those tables laid out as in the packaged library.
  local kind flags=(
    -g1 -fno-sanitize-recover=all -DNDEBUG_SANITIZER
    "-fno-sanitize=null,nonnull-attribute,returns-nonnull-attribute"
  )
  for kind in "${kinds[@]}"; do
    say "-fsanitize=$kind"
    local folder=build-${kind%,*}
    configure "$folder" -DTOKENDROP_WERROR=OFF -DCMAKE_CXX_FLAGS_RELEASE=-O0 \
      -DCMAKE_CXX_FLAGS="-fsanitize=$kind ${flags[*]}"
    build_targets "$folder" scheduler_test
    TSAN_OPTIONS=suppressions=$root/testing/support/tsan.supp \
      "$folder/engine/scheduler_test" --gtest_brief=1
  done
  if [[ $* == thread ]]; then return; fi
  say "the vector kernels, with -fsanitize=address,undefined"
  build_targets build-address vector_kernels_test
  LSAN_OPTIONS=suppressions=$root/testing/support/lsan.supp \
    build-address/testing/vector_kernels_test --gtest_brief=1
}

# Makes Clang use the environment's C and C++ libraries, as its GCC does.
clang_flags() {
  echo "--target=${triplet:?} --gcc-toolchain=$toolchain" \
    "--sysroot=$toolchain/$triplet/sysroot"
}
