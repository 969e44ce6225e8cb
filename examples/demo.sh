#!/usr/bin/env bash
# The main job on the bundled models and sample: serve, translate, evaluate.
# Usage: demo.sh [FOLDER OF THE PROGRAMS]
set -euo pipefail
examples=$(dirname "${BASH_SOURCE[0]}")
if (($# > 0)); then PATH=$(realpath "$1"):$PATH; fi

exec {from_server}< <(exec tokendrop-server --listen 127.0.0.1:0 \
  --model "$examples/models/baseline" --model "$examples/models/token-drop" \
  --no-request-log --shutdown-delay 0)
server=$!
trap 'kill "$server" 2>/dev/null; wait "$server" || true' EXIT
read -r -u "$from_server" _ _ address # "listening on ADDRESS"

echo
for sentence in \
  'A little girl is playing with a dog on the beach.' \
  'A little <unk> is playing with a dog <unk> the beach.' \
  'Two men <unk> riding bicycles down a <unk> street.'; do
  echo "$sentence"
  for model in baseline token-drop; do
    printf '  %-11s' "$model"
    tokendrop translate --server "$address#$model" <<<"$sentence"
  done
done

echo
tokendrop eval --raw --server "$address#baseline" --server "$address#token-drop" \
  --source "$examples/sample/captions.en" \
  --reference "$examples/sample/captions.de" --fragile 0
