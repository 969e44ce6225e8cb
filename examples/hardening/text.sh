#!/usr/bin/env bash
# Prints the text that examples/models/t5-small-robust was trained on.
# Usage: text.sh TATOEBA.en NEWS.en
set -euo pipefail
export LC_ALL=C.UTF-8
posts=("$(dirname "${BASH_SOURCE[0]}")"/posts/*.txt)

# Tidy text comes with both kinds of quotes, and T5 translates them differently.
curl_quotes() { sed -E 's/(^|[ (])"/\1“/g; s/"/”/g'"; s/'/’/g"; }

cat "${posts[@]}"
cat "${posts[@]}" | curl_quotes
{ sed -n '1~2p' "$1" && sed -n '1~4p' "$2"; } | sed -n '1~4!p'
{ sed -n '1~2p' "$1" && sed -n '1~4p' "$2"; } | sed -n '1~4p' | curl_quotes
