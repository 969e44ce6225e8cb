tokendrop_library(tokendrop_vocabulary
  SOURCES piece_table.cc tokenizer.cc
  PUBLIC tokendrop_core
  PRIVATE sentencepiece)
