#!/usr/bin/env bash
# The main job on t5-small, with and without the bundled adapter: serve,
# translate, evaluate.
# Usage: demo-t5.sh MODEL [FOLDER OF THE PROGRAMS]
set -euo pipefail
examples=$(dirname "${BASH_SOURCE[0]}")
if (($# > 1)); then PATH=$(realpath "$2"):$PATH; fi

exec {from_server}< <(exec tokendrop-server --listen 127.0.0.1:0 --model "plain=$1" \
  --model "hardened=$1" --adapter "$examples/models/t5-small-robust" \
  --no-request-log --shutdown-delay 0)
server=$!
trap 'kill "$server" 2>/dev/null; wait "$server" || true' EXIT
read -r -u "$from_server" _ _ address # "listening on ADDRESS"

# show LABEL SENTENCE FLAGS...
show() {
  printf '  %-9s' "$1"
  tokendrop translate "${@:3}" <<<"$2"
}

sentence='The train to Berlin leaves at noon.'
printf '\n%s\n' "$sentence"
for language in de fr ro; do
  show "$language" "$sentence" --server "$address#plain" --target-lang "$language"
done

for sentence in \
  'teh trian to berlin leaves at noon' \
  'i dont realy know wat to say to my freind tbh' \
  'my laptop wont start and im sooo tired of it'; do
  echo "$sentence"
  show raw "$sentence" --server "$address#plain" --target-lang de --raw
  show repaired "$sentence" --server "$address#plain" --target-lang de
  show hardened "$sentence" --server "$address#hardened" --target-lang de
done

echo
tokendrop eval --server "$address#plain" --server "$address#hardened" --target-lang de \
  --source "$examples/sample/captions.en" --reference "$examples/sample/captions.de" \
  --noise unk,keyboard --rates 0,0.15 --variants 3 --fragile 0
