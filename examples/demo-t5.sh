#!/usr/bin/env bash
# The main job on a T5 and the bundled sample: serve, translate, evaluate.
# Usage: demo-t5.sh MODEL [FOLDER OF THE PROGRAMS]
set -euo pipefail
sample=$(dirname "${BASH_SOURCE[0]}")/sample
if (($# > 1)); then PATH=$(realpath "$2"):$PATH; fi

exec {from_server}< <(exec tokendrop-server --listen 127.0.0.1:0 --model "$1" \
  --no-request-log --shutdown-delay 0)
server=$!
trap 'kill "$server" 2>/dev/null; wait "$server" || true' EXIT
read -r -u "$from_server" _ _ address # "listening on ADDRESS"

echo
for sentence in \
  'The train to Berlin leaves at noon.' \
  'teh trian to berlin leaves at noon'; do
  echo "$sentence"
  for language in de fr ro; do
    printf '  %-4s' "$language"
    tokendrop translate --server "$address" --target-lang "$language" <<<"$sentence"
  done
done

echo
tokendrop eval --server "$address" --target-lang de --source "$sample/captions.en" \
  --reference "$sample/captions.de" --noise unk,typo --variants 3 --fragile 0
