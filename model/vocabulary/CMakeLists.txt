tokendrop_library(tokendrop_vocabulary
  SOURCES piece_table.cc prompt.cc tokenizer.cc
  PUBLIC tokendrop_api
  PRIVATE sentencepiece)
