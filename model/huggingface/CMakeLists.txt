tokendrop_library(tokendrop_huggingface
  SOURCES marian_config.cc marian_export.cc marian_import.cc
  PUBLIC tokendrop_checkpoint)
