tokendrop_library(tokendrop_huggingface
  SOURCES
    adapter.cc added_tokens.cc
    family.cc folder_files.cc folder_tokenizer.cc folder_weights.cc
    m2m_folder.cc marian_config.cc marian_export.cc marian_import.cc
    t5_folder.cc tokenizer_files.cc tokenizer_json.cc
  PUBLIC tokendrop_checkpoint
  PRIVATE sentencepiece)
