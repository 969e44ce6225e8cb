tokendrop_library(tokendrop_huggingface
  SOURCES
    folder_weights.cc m2m_folder.cc marian_config.cc marian_export.cc marian_import.cc
    t5_import.cc folder_tokenizer.cc tokenizer_json.cc
  PUBLIC tokendrop_checkpoint
  PRIVATE sentencepiece)
