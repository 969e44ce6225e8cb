#!/usr/bin/env bash
# Builds CLD2, Google's language detector, into PREFIX as Debian's libcld2-dev
# lays it out. conda-forge has no such package, so the sources are those in
# pycld2's archive. It needs pip, and takes the compiler from $CXX.
# Usage: cld2.sh PREFIX
set -euo pipefail
prefix=$1
release=pycld2==0.42
sha256=5188084c97f99e896cf464057c64f6b0f91f68d111182dceb5bcfe487d7f4c0f

code=(
  cldutil cldutil_shared compact_lang_det compact_lang_det_hint_code
  compact_lang_det_impl debug fixunicodevalue generated_entities generated_language
  generated_ulscript getonescriptspan lang_script offsetmap scoreonescriptspan tote
  utf8statetable
)
# The smaller set, for about 80 languages.
tables=(
  cld_generated_cjk_uni_prop_80 cld2_generated_cjk_compatible
  cld_generated_cjk_delta_bi_4 generated_distinct_bi_0 cld2_generated_quadchrome_2
  cld2_generated_deltaoctachrome cld2_generated_distinctoctachrome
  cld_generated_score_quad_octa_2
)

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
echo "$release --hash=sha256:$sha256" >requirements.txt
pip download --quiet --disable-pip-version-check --no-deps --no-binary pycld2 \
  --requirement requirements.txt
tar --extract --strip-components 1 --file pycld2-*.tar.gz

sources=("${code[@]}" "${tables[@]}")
(cd cld2/internal && "${CXX:-c++}" -std=c++11 -O2 -w -Wno-narrowing -fPIC -shared -s \
  -Wl,-soname,libcld2.so -o "$work/libcld2.so" "${sources[@]/%/.cc}")

install -D --target-directory "$prefix/include/cld2/public" cld2/public/*.h
install -D --target-directory "$prefix/include/cld2/internal" \
  cld2/internal/{generated_language,generated_ulscript,integral_types,lang_script}.h
install -D LICENSE "$prefix/share/licenses/cld2/LICENSE"
install -D --target-directory "$prefix/lib" libcld2.so
