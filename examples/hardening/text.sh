#!/usr/bin/env bash
# Prints the pairs that examples/models/t5-small-robust was trained on, with a
# tab between the English and the German.
# Usage: text.sh NEWS.en NEWS.de
set -euo pipefail
export LC_ALL=C.UTF-8
here=$(dirname "${BASH_SOURCE[0]}")

pairs() {
  paste <(cat "$here"/posts/*.txt) <(cat "$here"/posts/*.de)
  cat "$here"/pairs/*.tsv
  paste "$1" "$2"
}

# Repairs show the model curly quotation marks. People type both kinds of
# apostrophe, so every third line gets the curly one.
paste <(pairs "$@" | cut -f1 | sed -E 's/(^|[ (])"/\1“/g; s/"/”/g'"; 3~3s/'/’/g") \
  <(pairs "$@" | cut -f2)
