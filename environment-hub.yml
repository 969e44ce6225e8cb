# Hugging Face's own client, for `./run pull`.
name: tokendrop-hub
channels:
  - conda-forge
dependencies:
  - python=3.12
  - huggingface_hub=1.32
