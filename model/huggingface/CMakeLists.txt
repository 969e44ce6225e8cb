add_subdirectory(tokenizer)

tokendrop_library(tokendrop_huggingface PROFILE cold
  SOURCES
    adapter.cc family.cc folder_weights.cc m2m_folder.cc marian_config.cc
    marian_export.cc marian_import.cc t5_folder.cc
  PUBLIC tokendrop_folder_tokenizer
  PRIVATE sentencepiece)
