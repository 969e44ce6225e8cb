tokendrop_library(tokendrop_vocabulary
  SOURCES piece_table.cc prompt.cc prompt_languages.cc tokenizer.cc
  PUBLIC tokendrop_api
  PRIVATE sentencepiece)
