# shellcheck shell=bash
# Proves and measures the CUDA path on a machine with a GPU.
: "${root:?}"

# gpu_check [--torch PYTHON] [--device DEVICE] [-- ARGUMENTS FOR ./run bench]
gpu_check() {
  local device=cuda python='' folder=build
  while (($# > 0)) && [[ $1 != -- ]]; do
    case $#:$1 in
      1:*) say "$1 needs a value; see ./run help" && return 2 ;;
      *:--torch) python=$2 ;;
      *:--device) device=$2 ;;
      *) say "gpu-check has no option $1; see ./run help" && return 2 ;;
    esac
    shift 2
  done
  shift || true
  if [[ $device != cpu ]] && ! nvidia-smi -L >&2; then
    say "gpu-check needs a GPU; --device cpu tries the check itself"
    return 2
  fi

  if [[ -n $python ]]; then
    folder=build-torch
    local packages
    packages=$("$python" -c 'import torch; print(torch.utils.cmake_prefix_path)')
    configure $folder -DTorch_DIR="$packages/Torch" -DTOKENDROP_WERROR=OFF
  else
    configure $folder
  fi
  build_targets $folder tokendrop tokendrop-server tokendrop-train many-clients machine-peak \
    cuda_test model_test train_test
  use_python
  export TOKENDROP_BIN=$root/$folder/bin
  python -m scripts.kit.check $folder "$device"
  say "the benchmark on $device"
  (($# > 0)) || set -- bundled base
  python -u -m bench --device "${device%%:*}" "$@"
}
