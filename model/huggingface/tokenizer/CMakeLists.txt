tokendrop_library(tokendrop_folder_tokenizer
  SOURCES added_tokens.cc folder_tokenizer.cc tokenizer_json.cc
  PUBLIC tokendrop_checkpoint
  PRIVATE sentencepiece)
