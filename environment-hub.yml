# Hugging Face's own client, for `./run pull`, and pip, for scripts/cld2.sh.
name: tokendrop-hub
channels:
  - conda-forge
dependencies:
  - python=3.12
  - huggingface_hub=1.32
  - pip
