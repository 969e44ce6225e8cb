#!/usr/bin/env bash
# Fetches a recipe's text from its makers, whose terms apply. Needs curl, tar, gzip
# and unzip, and for Tatoeba python3. Run again, it keeps what it has already
# fetched.
set -euo pipefail
recipes=$(dirname "$(realpath "${BASH_SOURCE[0]}")")

fail() {
  echo "download.sh: $1" >&2
  exit "${2:-1}"
}

# fetch URL: prints the path of its copy.
fetch() {
  local copy=downloads/${1##*/}
  if [[ ! -f $copy ]]; then
    echo "fetching $1" >&2
    curl -fL --retry 3 --progress-bar -o "$copy.partial" "$1" || fail "cannot fetch $1"
    mv "$copy.partial" "$copy"
  fi
  echo "$copy"
}

# keep FILE COMMAND...: the command's output becomes FILE, whole or not at all.
keep() {
  if [[ -e $1 ]]; then return; fi
  "${@:2}" >"$1.partial" || fail "cannot make $1; delete downloads/ and try again"
  mv "$1.partial" "$1"
}

# Europarl v8 and SETimes, about 610,000 pairs.
wmt16_training() {
  tar -xzOf "$1" "training-parallel-ep-v8/europarl-v8.ro-en.$3" &&
    unzip -p "$2" "SETIMES.en-ro.$3"
}

# The test sets stay in SGML, which the programs read whatever the file's name.
wmt16() {
  local wmt=https://data.statmt.org/wmt16/translation-task europarl setimes dev test
  europarl=$(fetch $wmt/training-parallel-ep-v8.tgz)
  setimes=$(fetch https://object.pouta.csc.fi/OPUS-SETIMES/v2/moses/en-ro.txt.zip)
  dev=$(fetch $wmt/dev-romanian-updated.tgz)
  test=$(fetch $wmt/test.tgz)
  local side language
  for side in src.en ref.ro; do
    language=${side#*.}
    keep "train.$language" wmt16_training "$europarl" "$setimes" "$language"
    keep "newsdev2016.$language" tar -xzOf "$dev" "dev/newsdev2016-enro-$side.sgm"
    keep "newstest2016.$language" tar -xzOf "$test" "test/newstest2016-enro-$side.sgm"
  done
}

multi30k() {
  local raw=https://raw.githubusercontent.com/multi30k/dataset/master/data/task1/raw
  local language names copy
  for language in en de; do
    for names in train:train val:val test_2016_flickr:test2016; do
      copy=$(fetch "$raw/${names%:*}.$language.gz")
      keep "${names#*:}.$language" gzip -dc "$copy"
    done
  done
}

tatoeba() {
  if [[ -e train.attribution ]]; then return; fi
  local copy
  copy=$(fetch https://www.manythings.org/anki/ron-eng.zip)
  unzip -p "$copy" ron.txt | python3 "$recipes/split_tatoeba.py" en ro ||
    fail "cannot split $copy; delete downloads/ and try again"
}

case $#:${1:-} in
  [12]:wmt16-enro) corpus=wmt16 ;;
  [12]:multi30k) corpus=multi30k ;;
  [12]:tatoeba-enro) corpus=tatoeba ;;
  *) fail "usage: download.sh wmt16-enro|multi30k|tatoeba-enro [FOLDER]" 2 ;;
esac
folder=${2:-data/$1}
mkdir -p "$folder/downloads"
cd "$folder"
$corpus
echo "$folder"
