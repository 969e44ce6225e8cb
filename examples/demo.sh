#!/usr/bin/env bash
# The main job on the bundled models and sample: serve, translate, evaluate.
# Usage: demo.sh [FOLDER OF THE PROGRAMS]
set -euo pipefail
examples=$(dirname "${BASH_SOURCE[0]}")
if (($# > 0)); then PATH=$(realpath "$1"):$PATH; fi

models=(baseline token-drop robust)
exec {from_server}< <(exec tokendrop-server --listen 127.0.0.1:0 \
  "${models[@]/#/--model=$examples/models/}" --no-request-log --shutdown-delay 0)
server=$!
trap 'kill "$server" 2>/dev/null; wait "$server" || true' EXIT
read -r -u "$from_server" _ _ address # "listening on ADDRESS"

echo
for sentence in \
  'A little girl is playing with a dog on the beach.' \
  'A little <unk> is playing with a dog <unk> the beach.' \
  'two men are ridng bicycels down a bussy street'; do
  echo "$sentence"
  for model in "${models[@]}"; do
    printf '  %-11s' "$model"
    tokendrop translate --raw --server "$address#$model" <<<"$sentence"
  done
done

echo
tokendrop eval --raw "${models[@]/#/--server=$address#}" \
  --source "$examples/sample/captions.en" --reference "$examples/sample/captions.de" \
  --noise unk,typo,keyboard --rates 0,0.15 --variants 20 --fragile 0
